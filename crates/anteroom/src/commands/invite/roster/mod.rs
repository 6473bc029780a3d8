//! Reads a list of people as spreadsheets save it. Where it would have to guess, it names the row or column instead.

mod layout;
mod rows;

use std::collections::HashMap;

pub use layout::{Columns, Person};
use layout::{EMAILS, IDS, Layout, NAMES, find_header};
use rows::{plain, split};

pub fn read(text: &str, columns: &Columns) -> Result<Vec<Person>, String> {
    if let Some(before) = text.find(['\u{fffd}', '\0']).map(|place| &text[..place]) {
        let line = before.matches('\n').count() + 1;
        return Err(format!("line {line} has characters that cannot be read. Save the sheet as \"CSV UTF-8\""));
    }
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let chosen = columns.user_column.as_deref().map(plain);
    let chosen = chosen.as_deref().map(|heading| [heading]);
    let keys: Vec<&[&str]> = chosen.as_ref().map_or(vec![IDS, EMAILS, NAMES], |heading| vec![heading]);

    // The right separator is the one that splits the header into the most cells.
    let tables = [b'|', b'\t', b';', b','].map(|separator| split(&text, separator));
    let found = tables.iter().filter_map(|rows| rows[find_header(rows, &keys)?..].split_first());
    let Some((header, rows)) = found.max_by_key(|(header, _)| header.cells.len()) else {
        return Err(match &columns.user_column {
            Some(heading) => format!("no column is headed `{heading}`"),
            None => "no row is a header with a column such as `Student ID`, `User`, `Email`, `Name` or `学号`. \
                Add one, or name the column that tells people apart with --user-column"
                .to_owned(),
        });
    };
    let mut layout = Layout::of(header, &keys, columns)?;
    layout.name.retain(|column| rows.iter().any(|row| !row.cell(*column).is_empty()));

    let (mut people, mut seen) = (Vec::new(), HashMap::new());
    // A long printed list repeats its header on each page.
    let rows = rows.iter().filter(|row| !row.plain_cells().eq(header.plain_cells()));
    let (heading, is_guessed) = (header.cell(layout.user), columns.user_column.is_none());
    let mut all_have_digits = true;
    for row in rows {
        let person = layout.person(row).map_err(|why| format!("row {} {why}", row.number))?;
        let has_digit = person.user.contains(char::is_numeric);
        if is_guessed && all_have_digits && !has_digit && !people.is_empty() && is_prose(&person.user) {
            return Err(format!(
                "row {} has `{}` under `{heading}`, which looks like a remark beside the ids above it. Delete the row, \
                 or if it is a person, confirm the column with --user-column",
                row.number, person.user
            ));
        }
        all_have_digits &= has_digit;
        if let Some(first) = seen.insert(person.user.to_lowercase(), row.number) {
            return Err(format!("rows {first} and {} both have `{}` under `{heading}`", row.number, person.user));
        }
        people.push(person);
    }
    if people.is_empty() {
        return Err(format!("nobody is listed under the header in row {}", header.number));
    }
    let counts_rows = people.iter().zip(1_usize..).all(|(person, number)| *person.user == number.to_string());
    if is_guessed && plain(heading) == "id" && counts_rows {
        return Err(format!(
            "column {} (`{heading}`) counts from 1 to {}, so it may only number the rows, and another roster would \
             have the same users. Name the column that tells people apart with --user-column, even if it is this one",
            layout.user + 1,
            people.len()
        ));
    }
    Ok(people)
}

/// Words, as opposed to a login name.
fn is_prose(id: &str) -> bool {
    !id.is_ascii() || id.contains([' ', ':'])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn people(text: &str) -> Vec<(String, String)> {
        read(text, &Columns::default()).unwrap().into_iter().map(|p| (p.user.to_string(), p.name)).collect()
    }

    #[test]
    fn a_roster_reads_the_same_however_it_was_saved() {
        let expected = people("id,name\n007,李雷\n0420,Ada King\n");
        assert_eq!(expected, [("007".into(), "李雷".into()), ("0420".into(), "Ada King".into())]);
        for saved in [
            "Physics 101, spring;;\r\n;;\r\nSTUDENT ID;Name;\r\n007;李雷;\r\n;;\r\n0420;Ada King;\r\n",
            "ID,Name\n007,李雷\nid,NAME\n0420,Ada King\n",
            "sep=;\nName;User\n李雷;007\n\nAda King;0420",
            "序号\t姓 名\t学号\r1\t李雷\t007\r序号\t姓 名\t学号\r2\tAda\u{a0}King\t0420\r",
            "Name:,Lab class\n,\"Student\nNo.\",Full name\n,\"=\"\"007\"\"\", 李雷 \n,'0420\u{200b},\"Ada King\"\n",
            "First name,Last name,ID number,Email address\n李雷,,007,a@example.org\nAda,King,0420,\n",
        ] {
            assert_eq!(people(saved), expected, "{saved}");
        }
    }

    #[test]
    fn what_is_ambiguous_is_named_by_row_or_column() {
        for (saved, words) in [
            ("007,Ada\n", "no row is a header"),
            ("id,name\n", "nobody is listed"),
            ("ID,Name,Username\n1,Ada,ada\n", "columns 1 (`ID`) and 3 (`Username`)"),
            ("Title\n\nid,name\nab1,Ada\n\n\nAB1,Bo\n", "rows 4 and 7 both have"),
            ("name\n王伟\n王伟\n", "rows 2 and 3 both have `王伟` under `name`"),
            ("id,name\n,Ada\n", "row 2 has nothing under `id`"),
            ("id,name\n1,Ada\nPrinted on Monday\n", "row 3 has nothing under `name`"),
            ("id,name\n1,Ada\nTotal:,1\n", "row 3 begins with `Total:`"),
            ("ID,Name\n1,Ada\n2,Bo\n", "column 1 (`ID`) counts from 1 to 2"),
            ("学号,姓名\n007,李雷\n备注,以上为一班\n", "row 3 begins with `备注`"),
            ("学号,姓名\n007,李雷\n任课教师,王芳\n", "row 3 has `任课教师` under `学号`"),
            ("Surname,First name,ID\nKing,Ada,007\nSum,,1\n", "row 3 begins with `Sum`"),
            ("id,name\n2.02701E+11,Ada\n", "row 2 has `2.02701E+11`"),
            ("id,name\n#N/A,Ada\n", "row 2 has `#N/A`"),
            ("name,id\nKing, Ada,1\n", "row 2 has something in column 3"),
            ("id,name\n1,\"Ada\n2,Bo\n", "row 2 has a cell that runs on"),
            ("id,name\n1,\u{fffd}\u{fffd}\n", "line 2 has characters"),
        ] {
            let why = read(saved, &Columns::default()).unwrap_err();
            assert!(why.contains(words), "{saved:?}: {why}");
        }
    }

    #[test]
    fn words_in_a_title_or_in_the_data_do_not_pass_for_the_header() {
        assert_eq!(people("Name,Role\nAda,User\nBo,User\n").len(), 2);
        assert_eq!(people("Name:,Physics\nID\n007\n"), [("007".into(), String::new())]);
        assert_eq!(people("ID,Name\n007,\n"), [("007".into(), String::new())]);
    }

    #[test]
    fn people_who_resemble_a_total_or_a_row_number_are_people() {
        assert_eq!(people("Surname,First name,ID\nSum,Wing,007\n"), [("007".into(), "Sum Wing".into())]);
        assert_eq!(people("ID,Name\n1,Ada\n3,Bo\nteacher,Cy\n").len(), 3);
        let columns = Columns { user_column: Some("ID".into()), name_column: None };
        assert_eq!(read("ID,Name\n1,Ada\n2,Bo\n", &columns).unwrap().len(), 2);
    }

    #[test]
    fn a_column_can_be_chosen() {
        let columns = Columns { user_column: Some("username".into()), name_column: Some("Vorname".into()) };
        let people = read("ID,Vorname,Username\n1,Ada,ada\n", &columns).unwrap();
        assert_eq!(people, [Person { user: "ada".parse().unwrap(), name: "Ada".into(), email: String::new() }]);
    }

    #[test]
    fn any_text_gives_distinct_users_that_it_holds_or_a_reason() {
        let seeds = [
            "id,name\n007,李雷\n0420,Ada King\n",
            "Physics;;\r\n学号;First name;Last name;Email\r\n'12;Ada;King;a@example.org\r\n13;Bo;;\r\n",
            "User\tName\n\"a1\"\t\"Ada\nKing\"\n\nb2\tBo\n",
        ];
        anteroom_testkit::fuzz(&seeds, 1000, |bytes| {
            let text = String::from_utf8_lossy(bytes);
            let outcome = read(&text, &Columns::default());
            let resaved = text.replace("\r\n", "\n").replace('\r', "\n").replace('\n', "\r\n");
            assert_eq!(read(&resaved, &Columns::default()).ok().as_ref(), outcome.as_ref().ok());
            let Ok(people) = outcome else { return assert_ne!(outcome, Err(String::new())) };
            let users: std::collections::HashSet<_> = people.iter().map(|person| person.user.to_lowercase()).collect();
            assert!(!users.is_empty() && users.len() == people.len());
            assert!(people.iter().all(|person| plain(&text).contains(&plain(&person.user))));
        });
    }
}
