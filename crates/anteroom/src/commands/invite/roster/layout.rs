//! Which row of a roster is its header, which column holds what, and the person in a row.

use std::cmp::Reverse;

use anteroom_api::Tag;

use super::rows::{Row, plain};

pub const IDS: &[&str] = &[
    "id",
    "user",
    "userid",
    "username",
    "login",
    "loginid",
    "idnumber",
    "studentid",
    "studentno",
    "studentnumber",
    "matriculationnumber",
    "学号",
    "学生学号",
    "工号",
    "账号",
    "用户",
    "用户名",
];
pub const EMAILS: &[&str] = &["email", "emailaddress", "mail", "邮箱", "电子邮箱", "电子邮件"];
pub const NAMES: &[&str] = &["name", "fullname", "student", "studentname", "姓名", "学生姓名", "名字"];
/// A name may come in two columns, which are joined in the order in which they stand.
const NAME_PARTS: &[&str] = &["firstname", "givenname", "lastname", "surname", "familyname", "姓", "名"];
/// What the first cell of a row under the table begins with.
const TOTALS: &[&str] = &["total", "totals", "sum", "count", "合计", "总计", "共计", "总人数"];
const REMARKS: &[&str] = &["note", "notes", "remark", "remarks", "comment", "comments", "备注", "注", "说明", "制表人"];

#[derive(Default, clap::Args)]
pub struct Columns {
    /// The heading of the column that tells people apart, if the roster leaves that open
    #[arg(long, value_name = "HEADING")]
    pub user_column: Option<String>,
    /// The heading of the column with their names, likewise
    #[arg(long, value_name = "HEADING")]
    pub name_column: Option<String>,
}

#[derive(Debug, PartialEq)]
pub struct Person {
    pub user: Tag,
    pub name: String,
    pub email: String,
}

/// The first of the rows with the most known headings. Neither `Name:` in a title nor `User` as a role outdoes that.
pub fn find_header(rows: &[Row], keys: &[&[&str]]) -> Option<usize> {
    let known = [IDS, EMAILS, NAMES, NAME_PARTS, keys[0]].concat();
    let score =
        |row: &Row| row.headed(&known).iter().filter(|column| !row.cell(**column).ends_with([':', '：'])).count();
    let has_key = |place: &usize| keys.iter().any(|key| !rows[*place].headed(key).is_empty());
    (0..rows.len()).filter(has_key).min_by_key(|place| Reverse(score(&rows[*place])))
}

/// Which column holds what.
pub struct Layout<'a> {
    header: &'a Row,
    pub user: usize,
    pub name: Vec<usize>,
    email: Option<usize>,
}

impl<'a> Layout<'a> {
    pub fn of(header: &'a Row, keys: &[&[&str]], columns: &Columns) -> Result<Self, String> {
        let only = |headings: &[&str], flag: &str| match header.headed(headings)[..] {
            [] => Ok(None),
            [column] => Ok(Some(column)),
            [first, second, ..] => Err(format!(
                "columns {} (`{}`) and {} (`{}`) of row {} could both be meant. Rename one, or choose with {flag}",
                first + 1,
                header.cell(first),
                second + 1,
                header.cell(second),
                header.number
            )),
        };
        let user =
            keys.iter().find_map(|key| only(key, "--user-column").transpose()).expect("that made it the header")?;
        let name = match &columns.name_column {
            Some(heading) => {
                let missing = || format!("no column of row {} is headed `{heading}`", header.number);
                Some(only(&[&plain(heading)], "--name-column")?.ok_or_else(missing)?)
            }
            None => only(NAMES, "--name-column")?,
        };
        let name = name.map_or_else(|| header.headed(NAME_PARTS), |column| vec![column]);
        Ok(Self { header, user, name, email: header.headed(EMAILS).first().copied() })
    }

    /// Whether the first cell is one part of a name that has another, as the surname in `Sum,Wing`.
    fn begins_with_name(&self, row: &Row) -> bool {
        let is_filled = |column: &usize| *column > 0 && row.cell(*column).contains(char::is_alphabetic);
        self.header.headed(NAME_PARTS).contains(&0) && self.name.iter().any(is_filled)
    }

    /// An error completes the sentence "row 7 ...".
    pub fn person(&self, row: &Row) -> Result<Person, String> {
        const IF_NOBODY: &str = "Fill it in, or delete the row if it is not a person";
        let (heading, width) = (self.header.cell(self.user), self.header.cells.len());
        if row.cells.len() > width {
            return Err(format!(
                "has something in column {}, which has no heading. Give it one, or put quotes around a cell with a \
                 comma in it",
                row.cells.len()
            ));
        }
        let label = plain(row.cell(0).split([':', '：']).next().unwrap_or_default());
        let is_footer = TOTALS.contains(&label.trim_end_matches(char::is_numeric)) || REMARKS.contains(&&*label);
        if is_footer && !self.begins_with_name(row) {
            return Err(format!("begins with `{}`, and looks like a total or a remark. Delete it", row.cell(0)));
        }
        let user = unwrap_text(row.cell(self.user));
        if user.is_empty() {
            return Err(format!("has nothing under `{heading}`. {IF_NOBODY}"));
        }
        if is_mangled(user) {
            return Err(format!(
                "has `{user}` under `{heading}`, which looks like a spreadsheet's number or error in place of an id. \
                 Format the column as text, and enter the ids again"
            ));
        }
        let parts: Vec<_> = self.name.iter().map(|column| row.cell(*column)).filter(|part| !part.is_empty()).collect();
        if let Some(column) = self.name.first().filter(|_| parts.is_empty()) {
            return Err(format!("has nothing under `{}`. {IF_NOBODY}", self.header.cell(*column)));
        }
        if row
            .cells
            .iter()
            .any(|cell| cell.contains('\n') && cell.matches([',', ';', '\t']).count() >= width.max(2) - 1)
        {
            return Err("has a cell that runs on over the next rows. Check for a quote that is not closed".to_owned());
        }
        Ok(Person {
            user: user.parse().map_err(|why| format!("cannot be used under `{heading}`: {why}"))?,
            name: parts.join(" "),
            email: self.email.map_or("", |column| row.cell(column)).to_owned(),
        })
    }
}

/// Exports keep leading zeros from spreadsheets by writing `="007"` or `'007`.
fn unwrap_text(cell: &str) -> &str {
    let unquoted = cell.strip_prefix("=\"").and_then(|rest| rest.strip_suffix('"'));
    unquoted.or(cell.strip_prefix('\'').filter(|rest| rest.starts_with(char::is_numeric))).unwrap_or(cell)
}

/// Such as `2.02701E+11`, `1042.0`, `20,270,001` or `#N/A`.
fn is_mangled(id: &str) -> bool {
    let is_number = id.replace(',', "").parse::<f64>().is_ok()
        && (id.contains([',', '+']) || id.ends_with(".0") || id.ends_with(".00"));
    (is_number && !id.starts_with('+')) || (id.starts_with('#') && id.ends_with(['!', '?', 'A', '#']))
}
