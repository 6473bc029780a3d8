//! One record as one line of JSON, and back.

use std::borrow::Cow;

use anteroom_api::{Id, Json};
use serde::Deserialize;
use serde_json::value::RawValue;

use super::{Importer, Written, payloads};
use crate::{
    base::Record,
    log::{Blob, format::Reader},
    state::HasKind,
};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Line<'a> {
    pub table: &'a str,
    id: Id,
    version: Id,
    #[serde(borrow)]
    record: &'a RawValue,
    /// Where in `record` a space stands for a line feed. Callers' own JSON may have those between its tokens.
    #[serde(default)]
    lf: Vec<usize>,
    /// The same for carriage returns.
    #[serde(default)]
    cr: Vec<usize>,
    /// Which of the record's payloads were lost. Each stands as `false`.
    #[serde(default)]
    damaged: Vec<usize>,
}

/// Writes the record that `reader` is at. `stored` gives its payloads other than `null`, or `None` for a damaged one.
pub fn write_line<R: Record + HasKind>(
    id: Id,
    version: Id,
    reader: &mut Reader<'_>,
    stored: &mut dyn Iterator<Item = Option<Json>>,
    lines: &mut Vec<u8>,
) -> Written {
    const PLAIN: &str = "records are plain data";
    let (mut record, _) = reader.record::<R>().expect("a record that was just written can be read");
    let (mut place, mut damaged) = (0, Vec::new());
    record.blobs(&mut |blob| {
        let payload = if *blob == Blob::NULL { Some(Json::default()) } else { stored.next().flatten() };
        damaged.extend(payload.is_none().then_some(place));
        // With `null` an optional payload would come back as absent, and the others would lose their places.
        *blob = payloads::lay_out(payload.unwrap_or_else(|| Json::of(&false).expect(PLAIN)));
        place += 1;
    });
    lines.extend(format!(r#"{{"table":"{}","id":"{id}","version":"{version}","record":"#, R::TABLE).as_bytes());
    let start = lines.len();
    serde_json::to_writer(&mut *lines, &record).expect(PLAIN);
    drop(payloads::take());

    let [lf, cr] = [b'\n', b'\r'].map(|line_break| {
        let places: Vec<_> = memchr::memchr_iter(line_break, &lines[start..]).collect();
        places.iter().for_each(|place| lines[start + place] = b' ');
        places
    });
    for (name, places) in [("lf", &lf), ("cr", &cr), ("damaged", &damaged)] {
        if !places.is_empty() {
            lines.extend(format!(r#","{name}":"#).as_bytes());
            serde_json::to_writer(&mut *lines, places).expect(PLAIN);
        }
    }
    lines.extend(b"}\n");
    Written { table: R::TABLE, id, is_damaged: !damaged.is_empty(), files: record.files() }
}

/// An error completes the sentence "line 7 ...".
pub fn read_line<R: Record + HasKind>(line: &Line<'_>, importer: &mut Importer) -> Result<(), String> {
    let mut text = Cow::Borrowed(line.record.get().as_bytes());
    for (places, line_break) in [(&line.lf, b'\n'), (&line.cr, b'\r')] {
        for place in places {
            let space = text.to_mut().get_mut(*place).filter(|byte| **byte == b' ');
            *space.ok_or("has a line break out of place")? = line_break;
        }
    }
    let (record, read) = (serde_json::from_slice::<R>(&text), payloads::take());
    let mut record = record.map_err(|error| format!("is not a record of `{}`: {error}", R::TABLE))?;
    let mut place = 0;
    record.blobs(&mut |blob| {
        *blob = importer.keep(read.get(blob.place()).filter(|_| !line.damaged.contains(&place)));
        place += 1;
    });
    importer.save(line.id, line.version, &record)
}
