//! Lists the probe's scripts, with the one that the others build on first.

fn main() -> std::io::Result<()> {
    const FOLDER: &str = "../../manifest/probe";
    let mut files = Vec::new();
    for entry in std::fs::read_dir(FOLDER)? {
        files.push(format!("probe/{}", entry?.file_name().display()));
    }
    files.retain(|file| file.ends_with(".js"));
    files.sort_by_key(|file| (file != "probe/core.js", file.clone()));
    println!("cargo::rerun-if-changed={FOLDER}");
    println!("cargo::rustc-env=PROBE_FILES={}", files.join(" "));
    Ok(())
}
