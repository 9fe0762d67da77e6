//! No files import each other in a circle, but for a module and its own children. No worker uses
//! another.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

/// A module's path within its crate.
type Module = Vec<String>;

fn entries(dir: &Path) -> Vec<PathBuf> {
    fs::read_dir(dir).unwrap().map(|entry| entry.unwrap().path()).collect()
}

fn crates() -> Vec<PathBuf> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let groups = ["common", "services", "workers"].map(|group| entries(&root.join(group)));
    [&groups.concat()[..], &["", "scenario", "sim", "sim/devices"].map(|name| root.join(name))]
        .concat()
}

/// The source of each module, without its tests.
fn read_modules(dir: &Path, parent: &Module, modules: &mut BTreeMap<Module, String>) {
    for path in entries(dir) {
        let name = path.file_stem().unwrap().to_str().unwrap();
        let is_the_parent = ["lib", "main", "mod"].contains(&name);
        let module = [&parent[..], &[name.into()][..usize::from(!is_the_parent)]].concat();
        if path.is_dir() {
            read_modules(&path, &module, modules);
        } else if path.extension().is_some_and(|it| it == "rs") {
            let source = fs::read_to_string(&path).unwrap();
            modules
                .insert(module, source.split("#[cfg(test)]\nmod tests {").next().unwrap().into());
        }
    }
}

/// Every path that a module's `use` statements name, from its crate's root.
fn imports(module: &Module, source: &str) -> Vec<Module> {
    let starts = source.match_indices("\nuse ").map(|(at, start)| &source[at + start.len()..]);
    let statements = starts.map(|rest| rest.split(';').next().unwrap());
    let mut paths = Vec::new();
    for statement in statements {
        let (stem, leaves) = statement.split_once('{').unwrap_or((statement, ""));
        for leaf in leaves
            .split(',')
            .map(|it| it.trim().trim_end_matches('}'))
            .filter(|it| !it.is_empty() || leaves.is_empty())
        {
            let mut path = module.clone();
            for name in format!("{stem}{leaf}").split(' ').next().unwrap().split("::") {
                match name {
                    "crate" => path.clear(),
                    "super" => drop(path.pop()),
                    "self" => {}
                    name => path.push(name.into()),
                }
            }
            paths.push(path);
        }
    }
    paths
}

/// The names of the items that a module defines for others.
fn definitions(source: &str) -> impl Iterator<Item = &str> {
    source.lines().filter(|line| line.starts_with("pub")).filter_map(|line| {
        let mut words = line.split([' ', '(', '<', ';', ':']);
        words.find(|word| ["struct", "enum", "trait", "type", "fn"].contains(word))?;
        words.next()
    })
}

fn circles(modules: &BTreeMap<Module, String>) -> Vec<String> {
    let defined = modules
        .iter()
        .flat_map(|(module, source)| definitions(source).map(move |name| (module, name)));
    let defined = Vec::from_iter(defined);
    // A name that a module only exports is at home in the child that defines it.
    let home = |path: Module| {
        let length =
            (0..=path.len()).rfind(|&length| modules.contains_key(&path[..length])).unwrap();
        let (module, item) = (&path[..length], path.get(length).map(String::as_str));
        let owner = defined.iter().find(|(it, name)| Some(*name) == item && it.starts_with(module));
        owner.map_or(module, |(it, _)| it).to_vec()
    };
    let mut uses: BTreeMap<&Module, BTreeSet<Module>> = BTreeMap::new();
    for (module, source) in modules {
        let used = imports(module, source).into_iter().map(home);
        uses.insert(
            module,
            used.filter(|it| !it.starts_with(module) && !module.starts_with(it)).collect(),
        );
    }
    let is_in_a_circle = |start: &&Module| {
        let (mut seen, mut next) = (BTreeSet::new(), Vec::from_iter(&uses[start]));
        while let Some(module) = next.pop() {
            next.extend(uses[module].iter().filter(|&it| seen.insert(it)));
        }
        seen.contains(start)
    };
    modules.keys().filter(is_in_a_circle).map(|module| module.join("::")).collect()
}

#[test]
fn no_files_import_each_other() {
    let mut found = BTreeMap::new();
    for dir in crates() {
        let mut modules = BTreeMap::new();
        read_modules(&dir.join("src"), &Module::new(), &mut modules);
        found.extend(Some((dir, circles(&modules))).filter(|(_, all)| !all.is_empty()));
    }
    assert_eq!(found, BTreeMap::new());
}

#[test]
fn a_circle_shows_through_a_name_that_the_root_exports() {
    let sources = [
        (vec![], "pub use a::{A, Other};\n"),
        (vec!["a".into()], "\nuse crate::b::B;\n\npub struct A;\n"),
        (vec!["b".into()], "\nuse crate::{A, Error};\n"),
        (vec!["c".into()], "\nuse super::A;\n"),
    ];
    assert_eq!(
        circles(&sources.map(|(module, source)| (module, source.into())).into()),
        ["a", "b"]
    );
}

#[test]
fn only_the_pipeline_uses_a_worker() {
    let workers = ["approval", "award", "bid", "execution", "metering"];
    for worker in workers {
        let manifest =
            Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("workers/{worker}/Cargo.toml"));
        let manifest = fs::read_to_string(manifest).unwrap();
        assert!(
            workers.iter().all(|other| !manifest.contains(&format!("\nvppflow-{other}."))),
            "{worker}"
        );
    }
}
