//! Links within the project. Those to other sites are not followed.

use std::path::Path;

use super::page::{Page, ROOT};

pub fn broken(page: &Page, pages: &[Page]) -> Vec<String> {
    let own = Path::new(ROOT).join(&page.name);
    let leads_somewhere = |link: &str| {
        let (file, fragment) = link.split_once('#').unwrap_or((link, ""));
        let target = if file.is_empty() { own.clone() } else { own.parent().unwrap().join(file) };
        let Ok(target) = target.canonicalize() else { return false };
        let mut linked = pages.iter().filter(|page| target == Path::new(ROOT).join(&page.name).canonicalize().unwrap());
        fragment.is_empty() || linked.any(|page| page.headings.iter().any(|heading| anchor(heading) == fragment))
    };
    let broken = page.links.iter().filter(|(_, link)| !link.contains("://") && !leads_somewhere(link));
    broken.map(|(line, link)| format!("{}:{line}: {link} leads nowhere", page.name)).collect()
}

/// As GitHub makes them.
fn anchor(heading: &str) -> String {
    heading.to_lowercase().replace(|c: char| !c.is_alphanumeric() && !" -_".contains(c), "").replace(' ', "-")
}
