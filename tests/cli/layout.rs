//! The rules of docs/architecture.md for what may import what.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

/// A module's path from the crate's root, such as `["calc", "agent", "plan"]`.
type Module = Vec<String>;

/// A top-level module may import only those before it.
const LAYERS: [&str; 16] = [
    "model",
    "error",
    "outcome",
    "fixtures",
    "calc",
    "output",
    "net",
    "files",
    "cluster",
    "cloud",
    "metrics",
    "source",
    "change",
    "cli",
    "commands",
    "simulation",
];

fn source_files(folder: &Path, module: &Module, found: &mut BTreeMap<Module, PathBuf>) {
    for path in std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        let name = path.file_stem().unwrap().to_str().unwrap();
        let child = [module.as_slice(), &[name.to_owned()]].concat();
        match name {
            "main" | "bin" => {}
            _ if path.is_dir() => source_files(&path, &child, found),
            "mod" => drop(found.insert(module.clone(), path)),
            _ if path.extension().is_some_and(|extension| extension == "rs") => drop(found.insert(child, path)),
            _ => {}
        }
    }
}

/// Collects each path in a file that has a `::`, with the braces of `use a::{b, c::d}` multiplied out.
fn paths_in(code: &str) -> Vec<Vec<String>> {
    let code = code.replace("::", " :: ").replace('{', " { ").replace('}', " } ");
    let is_separator = |letter: char| !letter.is_alphanumeric() && !"_:{}".contains(letter);
    let words: Vec<&str> = code.split(is_separator).filter(|word| !word.is_empty()).collect();
    let (mut paths, mut prefixes, mut path) = (Vec::new(), vec![Vec::new()], Vec::new());
    for (index, word) in words.iter().enumerate() {
        let follows_colons = index > 0 && words[index - 1] == "::";
        match *word {
            "::" => {}
            "{" => prefixes.push(if follows_colons { path.clone() } else { Vec::new() }),
            "}" if prefixes.len() > 1 => drop(prefixes.pop()),
            name => {
                if !follows_colons {
                    path = prefixes.last().unwrap().clone();
                }
                path.push(name.to_owned());
                if path.len() > 1 && words.get(index + 1) != Some(&"::") {
                    paths.push(path.clone());
                }
            }
        }
    }
    paths
}

/// The files that each file names, outside its comments and its tests.
fn imports() -> BTreeMap<Module, BTreeSet<Module>> {
    let mut files = BTreeMap::new();
    source_files(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src"), &Vec::new(), &mut files);
    files.retain(|module, _| !module.iter().any(|name| name == "tests"));
    let imports_of = |(module, file): (&Module, &PathBuf)| {
        let text = std::fs::read_to_string(file).unwrap();
        let lines = text.split("#[cfg(test)]\nmod tests {").next().unwrap().lines();
        let code: Vec<&str> = lines.filter(|line| !line.trim_start().starts_with("//")).collect();
        let mut imported = BTreeSet::new();
        for path in paths_in(&code.join("\n")) {
            let ups = path.iter().take_while(|name| *name == "super").count();
            let full = match path[0].as_str() {
                "crate" => path[1..].to_vec(),
                "self" => [module, &path[1..]].concat(),
                _ => [&module[..module.len() - ups], &path[ups..]].concat(),
            };
            imported
                .extend((1..=full.len()).rev().map(|end| full[..end].to_vec()).find(|found| files.contains_key(found)));
        }
        imported.remove(module);
        (module.clone(), imported)
    };
    files.iter().map(imports_of).collect()
}

#[test]
fn no_files_import_each_other_in_a_ring() {
    let mut left = imports();
    let name = |text: &str| text.split("::").map(str::to_owned).collect::<Module>();
    assert!(
        left[&name("calc::agent::plan::steps")].contains(&name("calc::agent::plan::operation")),
        "no import was found"
    );
    // A file is in no ring if nothing that is left imports it, or if it imports nothing that is left.
    while let Some(free) = left.iter().find_map(|(module, imported)| {
        let is_imported = left.values().any(|others| others.contains(module));
        (!is_imported || !imported.iter().any(|other| left.contains_key(other))).then(|| module.clone())
    }) {
        left.remove(&free);
    }
    assert_eq!(left.keys().map(|module| module.join("::")).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn folders_import_in_one_direction() {
    let layer = |module: &Module| LAYERS.iter().position(|name| *name == module[0]).expect("it is in LAYERS");
    let mut upwards = Vec::new();
    for (module, imported) in imports() {
        let later = imported.iter().filter(|other| layer(other) > layer(&module));
        upwards.extend(later.map(|other| format!("{} imports {}", module.join("::"), other.join("::"))));
    }
    assert_eq!(upwards, [""; 0]);
}
