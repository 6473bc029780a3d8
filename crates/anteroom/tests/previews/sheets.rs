use anteroom_preview::MAX_SIDE;
use anteroom_testkit::files::{self, Sheet};

use crate::rig::{Rig, dark_pixels};

#[test]
#[ignore = "needs LibreOffice"]
fn a_sheet_of_300_columns_is_readable_by_zoom() {
    let (rig, row) = (Rig::new(), (1..=300).map(|column| format!("c{column}")).collect::<Vec<_>>());
    let converted =
        rig.convert("wide.xlsx", &files::workbook(&[Sheet { rows: vec![row.clone()], ..Sheet::default() }]));
    assert!(converted.pages.len() <= 2, "{:?}", converted.pages);
    assert_eq!(rig.text(&converted).split_whitespace().collect::<Vec<_>>(), row);
    let zoomed = rig.draw(&converted, 1, MAX_SIDE);
    assert!(zoomed.width() as f32 >= converted.pages[0].width && dark_pixels(&zoomed) > 5000);
}

#[test]
#[ignore = "needs LibreOffice"]
fn all_that_a_reader_of_the_workbook_sees_appears_and_nothing_else() {
    let rows: Vec<_> = (1..=300).map(|row| vec![format!("row{row}"), "b".into(), "c".into()]).collect();
    let overflowing = "a remark that runs on far beyond the only column of its sheet";
    let book = files::workbook(&[
        Sheet { rows: rows.clone(), scrolled_to: Some("C150"), ..Sheet::default() },
        Sheet { is_hidden: true, ..Sheet::of(&[&["salaries"]]) },
        Sheet::default(),
        Sheet { print_area: Some("$A$1:$A$1"), ..Sheet::of(&[&["inside"], &["outside"]]) },
        Sheet::of(&[&[overflowing]]),
    ]);
    let rig = Rig::new();
    let converted = rig.convert("book.xlsx", &book);
    let mut expected: Vec<_> = rows.iter().map(|row| row.join(" ")).collect();
    expected.extend(["inside", "outside", overflowing].map(String::from));
    assert_eq!(rig.text(&converted).replace('\x0C', "").lines().collect::<Vec<_>>(), expected);
    assert!(converted.pages.iter().all(|page| page.width < 600.0 && (200.0..1750.0).contains(&page.height)));
    assert!(dark_pixels(&rig.draw(&converted, converted.pages.len() as u32, 600)) > 100);
}
