//! The export as a file, and the heads that are kept of it.

use super::*;

fn hash_of(line: &str) -> String {
    parse(line)["record"]["decision"]["hash"].as_str().unwrap().to_owned()
}

#[test]
fn it_passes_offline_and_holds_nothing_of_the_shards_other_pool() {
    let Some(lines) = export() else { return };
    let report = offline(&lines, &[]);
    assert_eq!((&report["passed"], &report["records"]), (&json!(true), &json!(11)));
    assert_eq!(report["head"], hash_of(&lines[11]));
    assert!(run_offline(&lines, &[]).success().contains(&hash_of(&lines[11])));
    assert!(!lines.iter().any(|line| line.contains("neighbour") || line.contains("their-secret")));
    assert_eq!(parse(&lines[11])["record"]["input"]["body"], json!({"hex": "ff0a"}));

    let from_windows = format!("\u{feff}{}\r\n\r\n", lines.join("\r\n"));
    assert_eq!(offline(&[from_windows], &[]), report);
}

#[test]
fn an_older_head_is_found_and_a_chain_that_is_cut_short_fails_against_a_newer() {
    let Some(mut lines) = export() else { return };
    let (older, newer) = (hash_of(&lines[8]), hash_of(&lines[10]));
    let heads = ["--head", &older, "--head", &newer];
    let report = offline(&lines, &heads);
    assert_eq!(report["passed"], true);
    assert_eq!(report["kept_heads"][0]["at"]["cause"], "award/a");

    lines.splice(10.., [json!({"end": {"records": 9, "waiting": 0}}).to_string()]);
    assert_eq!(offline(&lines, &[])["passed"], true, "only a kept head can tell");
    let report = offline(&lines, &heads);
    assert_eq!(faults(&report), ["head_not_found"]);
    let message = report["findings"][0]["message"].as_str().unwrap();
    assert!(message.contains(&newer) && message.contains("after record 8 (award/a"), "{message}");
}

#[test]
fn a_copy_that_broke_off_fails() {
    let Some(mut lines) = export() else { return };
    assert_eq!(faults(&offline(&lines[..10], &[])), ["export_incomplete"]);
    lines.remove(11);
    assert_eq!(faults(&offline(&lines, &[])), ["export_incomplete"]);
    lines[10].truncate(100);
    assert_eq!(faults(&offline(&lines[..11], &[])), ["unreadable", "export_incomplete"]);
}

#[test]
fn a_newer_version_another_pools_export_and_any_other_file_are_refused() {
    let header = |version: u32, pool: &str| json!({"format": "vppflow-audit", "version": version, "pool": pool});
    for (first_line, why) in [
        (header(2, POOL).to_string(), "has format 2, and this release knows up to 1. Upgrade"),
        (header(1, "other").to_string(), r#"it is of the pool "other""#),
        (json!({"pool": POOL, "kind": "tick"}).to_string(), "not an export's header"),
        (String::new(), "not an export's header"),
    ] {
        let refused = run_offline(&[first_line], &[]);
        assert!(refused.code == Some(1) && refused.stderr.contains(why), "{refused:?}");
    }
}
