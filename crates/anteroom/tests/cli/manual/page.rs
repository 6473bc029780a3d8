//! What the tests need to know of a Markdown file.

use std::{fs, path::Path};

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

pub const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");

#[derive(Default)]
pub struct Page {
    /// The path from the project's root.
    pub name: String,
    pub parts: Vec<Part>,
    pub headings: Vec<String>,
    /// Each with its line.
    pub links: Vec<(usize, String)>,
}

pub enum Part {
    Block {
        line: usize,
        language: String,
        code: String,
        mark: Mark,
    },
    /// Shell commands in a comment, which readers do not see.
    Test {
        line: usize,
        code: String,
    },
}

/// What the comment before a block says of it.
#[derive(Default)]
pub enum Mark {
    #[default]
    None,
    KeepsRunning,
    NotRun,
    RunBy(String),
    From(String),
}

impl Page {
    pub fn all() -> Vec<Self> {
        let mut names = Vec::new();
        find(Path::new(""), &mut names);
        names.sort();
        assert!(names.len() > 10, "{names:?}");
        names.into_iter().map(Self::read).collect()
    }

    fn read(name: String) -> Self {
        let source = fs::read_to_string(Path::new(ROOT).join(&name)).unwrap();
        let line_at = |offset: usize| source[..offset].matches('\n').count() + 1;
        let mut page = Self { name, ..Self::default() };
        let (mut text, mut language, mut mark) = (String::new(), String::new(), Mark::None);
        for (event, range) in Parser::new_ext(&source, Options::ENABLE_TABLES).into_offset_iter() {
            match event {
                Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(named))) => {
                    (text, language) = (String::new(), named.into_string());
                }
                Event::Start(Tag::CodeBlock(_) | Tag::Heading { .. } | Tag::HtmlBlock) => text.clear(),
                Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                    page.links.push((line_at(range.start), dest_url.into_string()));
                }
                Event::Text(piece) | Event::Code(piece) | Event::Html(piece) => text += &piece,
                Event::End(TagEnd::Heading(_)) => page.headings.push(text.clone()),
                Event::End(TagEnd::CodeBlock) => page.parts.push(Part::Block {
                    line: line_at(range.start),
                    language: std::mem::take(&mut language),
                    code: text.clone(),
                    mark: std::mem::take(&mut mark),
                }),
                Event::End(TagEnd::HtmlBlock) => {
                    let comment = text.trim().trim_start_matches("<!--").trim_end_matches("-->").trim();
                    match comment.split_once(':').map(|(kind, rest)| (kind, rest.trim().to_owned())) {
                        Some(("test", code)) => page.parts.push(Part::Test { line: line_at(range.start), code }),
                        Some(("not run", reason)) if !reason.is_empty() => mark = Mark::NotRun,
                        Some(("run by", file)) => mark = Mark::RunBy(file),
                        Some(("from", file)) => mark = Mark::From(file),
                        None if comment == "keeps running" => mark = Mark::KeepsRunning,
                        _ => {}
                    }
                }
                _ => {}
            }
        }
        page
    }
}

fn find(folder: &Path, names: &mut Vec<String>) {
    for entry in fs::read_dir(Path::new(ROOT).join(folder)).unwrap().flatten() {
        let (path, name) = (folder.join(entry.file_name()), entry.file_name().into_string().unwrap());
        let is_foreign = name.starts_with('.') || name == "node_modules" || entry.path().join("CACHEDIR.TAG").exists();
        if entry.file_type().unwrap().is_dir() && !is_foreign && name != "target" {
            find(&path, names);
        } else if name.ends_with(".md") {
            names.push(path.to_str().unwrap().to_owned());
        }
    }
}
