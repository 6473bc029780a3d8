//! A reader: answers questions about one PDF after another, and keeps the last one parsed.

use std::{fs, io};

use hayro::{RenderCache, hayro_interpret::InterpreterCache, hayro_syntax::Pdf};

use super::{Link, draw, pdf, text};
use crate::{
    Error, ErrorKind,
    wire::{INPUT, OUTPUT, Order, Question, Report},
};

pub fn serve(link: &Link) {
    let mut orders = link.orders.iter().peekable();
    while let Some(Order::Read { question, .. }) = orders.next() {
        let pdf = match load(link) {
            Ok(pdf) => pdf,
            Err(error) => return link.fail(error, true),
        };
        let reader = Reader { pdf: &pdf, drawing: RenderCache::new(), tracing: InterpreterCache::new() };
        reader.serve(link, question);
        while let Some(Order::Read { question, .. }) =
            orders.next_if(|order| matches!(order, Order::Read { fresh: false, .. }))
        {
            reader.serve(link, question);
        }
    }
}

fn load(link: &Link) -> Result<Pdf, Error> {
    let input = link.folder.join(INPUT);
    let bytes = fs::read(&input)?;
    fs::remove_file(input)?;
    pdf::open(bytes)
}

struct Reader<'a> {
    pdf: &'a Pdf,
    drawing: RenderCache<'a>,
    tracing: InterpreterCache<'a>,
}

impl Reader<'_> {
    fn serve(&self, link: &Link, question: Question) {
        match self.answer(question).and_then(|bytes| Ok(fs::write(link.folder.join(OUTPUT), bytes)?)) {
            Ok(()) => link.report(&Report::Answered),
            Err(error) => {
                let spoiled = error.kind != ErrorKind::NoSuchPage;
                link.fail(error, spoiled);
            }
        }
    }

    fn answer(&self, question: Question) -> Result<Vec<u8>, Error> {
        let pages = self.pdf.pages();
        let find = |number: u32| {
            let missing = || ErrorKind::NoSuchPage.because(format!("The pages are numbered 1 to {}.", pages.len()));
            (number as usize).checked_sub(1).and_then(|index| pages.get(index)).ok_or_else(missing)
        };
        match question {
            Question::Image { page, width } => draw::page(find(page)?, &self.drawing, width),
            Question::PageText { page } => {
                Ok(serde_json::to_vec(&text::of_page(find(page)?, &self.tracing)).map_err(io::Error::from)?)
            }
            Question::Text => {
                let mut whole = String::new();
                for page in pages.iter() {
                    whole.extend(text::of_page(page, &self.tracing).runs.into_iter().map(|run| run.text));
                    whole.push('\x0C');
                }
                Ok(whole.into_bytes())
            }
        }
    }
}
