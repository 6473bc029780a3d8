//! A TOML file as the JSON that the API takes, and the way back from a field to its line.

use anteroom_api::Problem;
use serde_json::{Number, Value};
use toml::{
    Spanned,
    de::{DeTable, DeValue},
};

pub struct Source<'a> {
    text: &'a str,
    root: Spanned<DeValue<'a>>,
}

pub fn line_at(text: &[u8], offset: usize) -> usize {
    1 + text.iter().take(offset).filter(|byte| **byte == b'\n').count()
}

/// Every error starts with its line.
impl<'a> Source<'a> {
    pub fn parse(text: &'a str) -> Result<Self, String> {
        let table = DeTable::parse(text).map_err(|error| {
            let line = line_at(text.as_bytes(), error.span().map_or(0, |span| span.start));
            format!("line {line}: this is not TOML: {}", error.message())
        })?;
        Ok(Self { text, root: Spanned::new(table.span(), DeValue::Table(table.into_inner())) })
    }

    /// Keys come out sorted, so that moving a line changes no payload.
    pub fn to_json(&self) -> Result<String, String> {
        let mut value = self.convert(&self.root)?;
        value.sort_all_objects();
        Ok(value.to_string())
    }

    fn convert(&self, value: &Spanned<DeValue<'_>>) -> Result<Value, String> {
        let no_number = || format!("line {}: JSON has no such number", self.line(value.span().start));
        Ok(match value.get_ref() {
            DeValue::String(text) => text.as_ref().into(),
            DeValue::Boolean(truth) => (*truth).into(),
            DeValue::Datetime(time) => time.to_string().into(),
            DeValue::Integer(number) => {
                let number = i128::from_str_radix(number.as_str(), number.radix()).ok().and_then(Number::from_i128);
                number.ok_or_else(no_number)?.into()
            }
            DeValue::Float(number) => {
                number.as_str().parse().ok().and_then(Number::from_f64).ok_or_else(no_number)?.into()
            }
            DeValue::Array(items) => items.iter().map(|item| self.convert(item)).collect::<Result<_, _>>()?,
            DeValue::Table(fields) => {
                let fields = fields.iter().map(|(key, field)| Ok((key.get_ref().to_string(), self.convert(field)?)));
                fields.collect::<Result<_, String>>()?
            }
        })
    }

    pub fn explain(&self, problem: &Problem) -> String {
        let field = problem.field.as_deref().unwrap_or_default();
        let (_, offset) = find(&self.root, &format!(".{field}"), 0);
        format!("line {}: {field}: {}", self.line(offset), problem.detail)
    }

    fn line(&self, offset: usize) -> usize {
        line_at(self.text.as_bytes(), offset)
    }
}

/// Follows a path such as `.pools.lab.resources[2].name` as far as the file has it, from a value that starts at `here`.
/// Returns how much of the path is left, and where it led. A name may hold dots, so each key that fits is tried.
fn find(value: &Spanned<DeValue<'_>>, path: &str, here: usize) -> (usize, usize) {
    let deeper = match value.get_ref() {
        DeValue::Table(fields) => {
            let follow = |(key, field): (&Spanned<toml::de::DeString<'_>>, _)| {
                let rest = path.strip_prefix('.')?.strip_prefix(key.get_ref().as_ref())?;
                (rest.is_empty() || rest.starts_with(['.', '['])).then(|| find(field, rest, key.span().start))
            };
            fields.iter().filter_map(follow).min()
        }
        DeValue::Array(items) => path.strip_prefix('[').and_then(|path| {
            let (place, rest) = path.split_once(']')?;
            let item = items.get(place.parse::<usize>().ok()?)?;
            Some(find(item, rest, item.span().start))
        }),
        _ => None,
    };
    deeper.unwrap_or((path.len(), here))
}
