//! Builds the extension and embeds it, so that one file is the whole product.

use std::{
    collections::BTreeMap,
    env,
    fmt::Write,
    fs,
    hash::{DefaultHasher, Hash, Hasher},
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result, ensure};
use wasm_bindgen_cli_support::Bindgen;

const WASM: &str = "wasm32-unknown-unknown";
/// The variables that cargo sets for this script, which describe the native build.
const NATIVE: &[&str] = &[
    "CARGO_BUILD_TARGET",
    "CARGO_CFG_",
    "CARGO_ENCODED_RUSTFLAGS",
    "CARGO_FEATURE_",
    "CARGO_MANIFEST_",
    "CARGO_PKG_",
    "CLIPPY_",
    "OUT_DIR",
    "RUSTC_LINKER",
    "RUSTC_WORKSPACE_WRAPPER",
    "RUSTFLAGS",
];

/// Each file's name in the extension's folder, and where it is now.
type Files = BTreeMap<String, PathBuf>;

fn main() -> Result<()> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).parent().context("relay/ has no parent")?;
    for input in ["manifest", "ext-core", "popup", "Cargo.toml", "Cargo.lock"] {
        println!("cargo::rerun-if-changed={}", root.join(input).display());
    }
    let out = PathBuf::from(env::var("OUT_DIR")?);
    // OUT_DIR is <target>/<profile>/build/<package>/out. The outer cargo holds the lock on <target>.
    let target = out.ancestors().nth(4).context("OUT_DIR is not in a target folder")?.join("wasm");
    let (profile, folder, builds): (_, _, &[&[&str]]) = match env::var("PROFILE")?.as_str() {
        // Built together, the worker would be given every feature that the popup asks for.
        "release" => ("wasm", "wasm", &[&["-p", "tablatch-worker"], &["-p", "tablatch-popup"]]),
        _ => ("dev", "debug", &[&["-p", "tablatch-worker", "-p", "tablatch-popup"]]),
    };
    for packages in builds {
        let mut cargo = cargo()?;
        cargo.current_dir(root).args(["build", "--locked", "--target", WASM, "--profile", profile]);
        ensure!(
            cargo.args(*packages).arg("--target-dir").arg(&target).status()?.success(),
            "the extension did not build"
        );
    }

    let mut files = Files::new();
    collect(&root.join("manifest"), "", &mut files)?;
    for name in ["worker", "popup"] {
        collect(&bind(&target.join(WASM).join(folder), name)?, "", &mut files)?;
    }
    let contents: Result<Vec<_>> = files.iter().map(|(name, path)| Ok((name, fs::read(path)?))).collect();
    let build = hash(&contents?);

    // Wrapped in a function, the glue can make a fresh instance after a panic.
    let glue = fs::read_to_string(&files["worker_glue.js"])?;
    let wrapped = out.join("worker_glue.js");
    fs::write(
        &wrapped,
        format!("const BUILD = \"{build}\";\nfunction newBindings() {{\n{glue}\nreturn wasm_bindgen;\n}}\n"),
    )?;
    files.insert("worker_glue.js".to_owned(), wrapped);

    let mut code = format!("pub const BUILD: &str = {build:?};\nstatic FILES: &[(&str, &[u8])] = &[\n");
    for (name, path) in &files {
        writeln!(code, "({name:?}, include_bytes!({path:?})),")?;
    }
    Ok(fs::write(out.join("extension.rs"), code + "];\n")?)
}

/// This toolchain's cargo if it has the Wasm target, else the one that `./dev` fetched.
fn cargo() -> Result<Command> {
    let libdir = Command::new(env::var("RUSTC")?).args(["--print", "target-libdir", "--target", WASM]).output()?;
    let mut cargo = Command::new(env::var("CARGO")?);
    if !Path::new(String::from_utf8(libdir.stdout)?.trim()).is_dir() {
        let cache = env::var_os("XDG_CACHE_HOME").filter(|dir| !dir.is_empty()).map(PathBuf::from);
        let fetched = cache.or_else(|| Some(env::home_dir()?.join(".cache"))).unwrap_or_default().join("tablatch/rust");
        ensure!(
            fetched.join("lib/rustlib").join(WASM).is_dir(),
            "this Rust has no {WASM} target; run `rustup target add {WASM}`, or `./dev setup` in a checkout"
        );
        let path = env::var_os("PATH").unwrap_or_default();
        cargo = Command::new(fetched.join("bin/cargo"));
        cargo.env("PATH", env::join_paths([fetched.join("bin")].into_iter().chain(env::split_paths(&path)))?);
        for name in ["CARGO", "RUSTC", "RUSTDOC", "LD_LIBRARY_PATH", "DYLD_FALLBACK_LIBRARY_PATH"] {
            cargo.env_remove(name);
        }
    }
    for (name, _) in env::vars_os() {
        if NATIVE.iter().any(|prefix| name.to_string_lossy().starts_with(prefix)) {
            cargo.env_remove(name);
        }
    }
    Ok(cargo)
}

/// Generates one crate's bindings, unless its Wasm is as it was, and returns their folder.
fn bind(built: &Path, name: &str) -> Result<PathBuf> {
    let wasm = built.join(format!("tablatch_{name}.wasm"));
    let (folder, stamp) = (built.join(format!("{name}-bindings")), built.join(format!("{name}-bindings.stamp")));
    let inputs = hash(&(fs::read(&wasm)?, include_str!("build.rs")));
    if fs::read_to_string(&stamp).is_ok_and(|stamped| stamped == inputs) {
        return Ok(folder);
    }
    let _ = (fs::remove_file(&stamp), fs::remove_dir_all(&folder));
    let mut bindgen = Bindgen::new();
    // The worker is a classic script, which loads its glue with `importScripts`.
    if name == "worker" {
        bindgen.no_modules(true)?
    } else {
        bindgen.web(true)?
    };
    bindgen.input_path(wasm).out_name(name).typescript(false).omit_default_module_path(false).generate(&folder)?;
    fs::rename(folder.join(format!("{name}.js")), folder.join(format!("{name}_glue.js")))?;
    fs::write(stamp, inputs)?;
    Ok(folder)
}

fn collect(folder: &Path, prefix: &str, files: &mut Files) -> Result<()> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().into_owned();
        if entry.path().is_dir() {
            collect(&entry.path(), &format!("{prefix}{name}/"), files)?;
        } else if !name.ends_with(".d.ts") && !name.starts_with('.') {
            files.insert(format!("{prefix}{name}"), entry.path());
        }
    }
    Ok(())
}

fn hash(value: &impl Hash) -> String {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    format!("{:016x}", hasher.finish())
}
