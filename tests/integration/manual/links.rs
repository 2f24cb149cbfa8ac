//! Links between the pages, and into the checkout.

use std::path::Path;

use super::*;

fn resolves(page: &Page, link: &str) -> bool {
    let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
    let target = if file.is_empty() { page.path.clone() } else { page.path.with_file_name(file) };
    Path::new(CHECKOUT).join(&target).exists()
        && (anchor.is_empty() || Page::read(&target).anchors().iter().any(|known| known == anchor))
}

#[test]
fn every_relative_link_and_anchor_resolves() {
    let pages = Page::all();
    let checks = pages.iter().flat_map(|page| {
        let relative = page.links().into_iter().filter(|link| !link.contains(':'));
        relative.map(move |link| match resolves(page, &link) {
            true => Ok(()),
            false => Err(format!("{}: {link} leads nowhere", page.path.display())),
        })
    });
    assert_all_hold(50, checks);
}

#[test]
fn the_readme_leads_to_every_page() {
    let links = Page::read(Path::new("README.md")).links();
    let pages = Page::all().into_iter().filter(|page| page.path.starts_with("docs"));
    let checks = pages.map(|page| match links.iter().any(|link| page.path == Path::new(link)) {
        true => Ok(()),
        false => Err(format!("README.md does not link {}", page.path.display())),
    });
    assert_all_hold(10, checks);
}
