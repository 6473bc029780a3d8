//! The history as CSV.

use super::*;

const TICKETS: &str = "/v1/pools/lab/tickets";

fn rows(client: &Client, query: &str) -> Vec<csv::StringRecord> {
    let reply = client.with_header("Accept", "text/csv").get(&format!("{TICKETS}{query}"));
    assert_eq!((reply.status, reply.header("content-type")), (200, Some("text/csv; charset=utf-8")), "{reply}");
    let table = reply.body.strip_prefix('\u{feff}').expect("without a byte order mark Excel garbles names");
    csv::ReaderBuilder::new().has_headers(false).from_reader(table.as_bytes()).records().map(Result::unwrap).collect()
}

#[test]
fn all_pages_come_as_one_file_under_the_field_names() {
    let server = serve_lab(json!({}));
    for _ in 0..3 {
        server.admin().post(TICKETS, json!(vec![json!({"user": "李雷", "max_wait": 0}); 900])).expect(201);
    }
    let (table, tickets) = (rows(&server.admin(), ""), server.admin().list(&format!("{TICKETS}?limit=1000")));
    assert_eq!((table.len(), tickets.len()), (2701, 2700));
    for (row, ticket) in table[1..].iter().zip(&tickets) {
        for (field, cell) in table[0].iter().zip(row) {
            let expected = match ticket.get(field).unwrap() {
                Value::String(text) => text.clone(),
                Value::Number(number) => number.to_string(),
                Value::Array(held) if !held.is_empty() => "scope".to_owned(),
                _ => String::new(),
            };
            assert_eq!(cell, expected, "{field} of {ticket}");
        }
    }
    assert_eq!(rows(&server.admin(), "?state=holding").len(), 2);
}

#[test]
fn names_stay_text_and_each_user_exports_only_their_own() {
    let server = serve_lab(json!({"resources": [{"name": "@bench", "labels": {"+a": "b"}}]}));
    let names = ["=1+1", " -2", "＝1", "<script>", "King, \"Ada\"", "007"];
    server.admin().post(TICKETS, json!(names.map(|user| json!({"user": user, "labels": {"+a": "b"}})))).expect(201);
    let table = rows(&server.admin(), "");
    let users: Vec<_> = table.iter().map(|row| &row[3]).collect();
    assert_eq!(users, ["user", "'=1+1", "' -2", "'＝1", "<script>", "King, \"Ada\"", "007"]);
    assert_eq!([&table[1][5], &table[1][9]], ["'+a=b", "'@bench"]);

    assert_eq!(rows(&server.admin().user("007", &["pools/lab:join"]), "").len(), 2);
    server.admin().user("007", &[]).with_header("Accept", "text/csv").get(TICKETS).problem(403, "forbidden");
}
