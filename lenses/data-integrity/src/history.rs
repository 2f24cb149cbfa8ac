//! The order of migrations, and edits to those that databases have already run.

use prism_lens::prelude::*;

use crate::{among, names, steps};

const EDITED: Rule = Rule {
    id: "migration-edited",
    severity: Major,
    title: "An existing migration is changed",
    detail: "A database that has run it will not run it again, so old and new installations end up \
        different. Tools that keep checksums refuse to go on.",
    fix: "Unless it has never been applied anywhere, restore it and make the change in a new migration.",
};

/// More edited migrations than this are a reformatting or a squash.
const MOST_EDITED: usize = 5;

pub fn check(review: &Review) -> Result {
    let numbered = review
        .files()
        .iter()
        .filter(|file| crate::is_migration(file) && place(&file.path).is_some());
    let (deleted, kept): (Vec<_>, Vec<_>) =
        numbered.partition(|file| file.status == Status::Deleted);
    if let Some(file) = deleted.first() {
        review.lead(
            &Span::line(&file.path, Before, 1),
            "A migration is deleted. Has any database run it?",
        )?;
    }
    let edited: Vec<_> =
        kept.into_iter().filter_map(|file| Some((file, first_edit(review, file)?))).collect();
    if edited.len() > MOST_EDITED {
        return review.lead(
            &edited[0].1,
            "Many existing migrations are edited. Do they still build the same schema?",
        );
    }
    for (file, at) in edited {
        // The latest migration may well be unreleased.
        let series = series(review, &file.path)?;
        let mut later = series.iter().skip_while(|path| **path != file.path).skip(1);
        let is_settled = later.any(|path| review.file(path).is_none()) && deleted.is_empty();
        let severity = if is_settled && at.side == After { Major } else { Minor };
        review.report(&Rule { severity, ..EDITED }, [Hit::new(at)])?;
    }
    Ok(())
}

/// The first changed lines of a migration whose forward steps now read differently.
fn first_edit(review: &Review, file: &File) -> Option<Span> {
    if !matches!(file.status, Status::Modified | Status::Renamed) {
        return None;
    }
    let substance = |side| -> Option<Vec<String>> {
        let forward = steps::forward(&file.path, review.text(&file.path, side)?.as_str());
        let mut pieces = forward.split("/*");
        let head = pieces.next().unwrap_or_default();
        let tails = pieces.map(|piece| piece.split_once("*/").map_or(piece, |(_, tail)| tail));
        let forward: String = [head].into_iter().chain(tails).collect();
        let code = forward.lines().map(str::trim_start).filter(|line| {
            let is_import =
                names(line).next().is_some_and(|name| among("import from use using require", name));
            !line.starts_with(['#', '/', '*']) && !line.starts_with("--") && !is_import
        });
        // Outside SQL, only lines that name something in the database are steps.
        let steps = code.filter(|line| {
            file.path.ends_with(".sql") || line.contains(['"', '\'', '`']) || line.contains(" :")
        });
        let words = steps.flat_map(names).map(str::to_lowercase);
        Some(words.filter(|word| !among("if not exists", word)).collect())
    };
    let is_step = |at: &&Span| {
        file.path.ends_with(".sql") || review.lines(at).contains(['"', '\'', '`', ':'])
    };
    let at = file.changed_on(After).find(is_step).or(file.changed.first())?;
    (substance(Before)? != substance(After)?).then(|| at.clone())
}

/// The folder of a numbered migration, and its version.
fn place(path: &str) -> Option<(&str, Vec<u64>)> {
    let version = |name: &str| -> Option<Vec<u64>> {
        let name = name.strip_prefix(['V', 'v']).unwrap_or(name);
        let parts = name.split("__").next().unwrap_or(name).split(['_', '-', '.']);
        Some(parts.map_while(|part| part.parse().ok()).collect::<Vec<_>>())
            .filter(|numbers| !numbers.is_empty())
    };
    let (folder, name) = path.rsplit_once('/')?;
    version(name).map(|version| (folder, version)).or_else(|| {
        let (outer, name) = folder.rsplit_once('/')?;
        Some((outer, version(name)?))
    })
}

/// The numbered migrations that run with this one, in order.
pub fn series(review: &Review, path: &str) -> Result<Vec<String>> {
    let Some((folder, _)) = place(path) else { return Ok(Vec::new()) };
    let mut paths = review.paths(&globs::literal(folder))?.unwrap_or_default();
    paths.retain(|path| {
        place(path).is_some_and(|(own, _)| own == folder) && !path.ends_with(".json")
    });
    paths.sort_by_cached_key(|path| place(path).map(|(_, version)| version));
    Ok(paths)
}
