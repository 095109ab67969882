//! An image of quorate's own executable, for the relay and the specimen. It is written straight to an
//! archive: the same program gives the same ID, and nothing piles up in the user's engine.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde_json::json;

use super::archive::blocking;
use super::{Error, Image, split};
use crate::util::tool::{self, Tool};

const PROGRAM: &str = "/usr/local/bin/quorate";

pub async fn pack(executable: &Path, scratch: &Path) -> Result<Image, Error> {
    let failed = |error: io::Error| Error::Executable(executable.to_owned(), error);
    let stripped = scratch.join("quorate");
    let program = match Tool::new("strip").arg("-o").arg(&stripped).arg(executable).run().await {
        Ok(_) => stripped,
        Err(tool::Error::Missing(_)) => executable.to_owned(),
        Err(error) => return Err(error.into()),
    };
    let libraries = match Tool::new("ldd").arg(executable).run().await {
        Ok(listing) => libraries(&listing),
        Err(tool::Error::Failed { said, .. }) if said.to_lowercase().contains("dynamic") => BTreeSet::new(),
        Err(error) => return Err(error.into()),
    };
    let archive = scratch.join("agent.tar");
    blocking(move || write(&program, &libraries, archive)).await.map_err(failed)
}

/// Both sides of each `A => B`. Where the loader has that form, as on Arch Linux, the program asks for it as A.
fn libraries(ldd: &str) -> BTreeSet<PathBuf> {
    let names =
        ldd.lines().filter_map(|line| line.trim().rsplit_once(" (0x")).flat_map(|it| it.0.split(" => "));
    names.map(PathBuf::from).filter(|path| path.is_absolute()).collect()
}

fn write(program: &Path, libraries: &BTreeSet<PathBuf>, archive: PathBuf) -> io::Result<Image> {
    let mut layer = tar::Builder::new(Vec::new());
    append(&mut layer, Path::new(PROGRAM), &fs::read(program)?)?;
    for library in libraries {
        append(&mut layer, library, &fs::read(library)?)?;
    }
    let layer = layer.into_inner()?;

    // The image has no loader cache, so the libraries' folders are named.
    let folders: BTreeSet<&str> = libraries.iter().filter_map(|library| library.parent()?.to_str()).collect();
    let config = json!({
        "os": "linux",
        "architecture": match std::env::consts::ARCH { "x86_64" => "amd64", "aarch64" => "arm64", other => other },
        "rootfs": {"type": "layers", "diff_ids": [format!("sha256:{}", crate::util::digest(&layer))]},
        // By number, or a pod with runAsNonRoot cannot be created.
        "config": {"User": "65532:65532", "Entrypoint": [PROGRAM], "Env": [format!("LD_LIBRARY_PATH={}", Vec::from_iter(folders).join(":"))]},
    })
    .to_string();
    let digest = crate::util::digest(&config);
    let reference = format!("quorate.local/quorate:{digest:.12}");
    let manifest =
        json!([{"Config": "config.json", "RepoTags": [reference], "Layers": ["layer.tar"]}]).to_string();

    let mut outer = tar::Builder::new(File::create(&archive)?);
    append(&mut outer, Path::new("config.json"), config.as_bytes())?;
    append(&mut outer, Path::new("manifest.json"), manifest.as_bytes())?;
    append(&mut outer, Path::new("layer.tar"), &layer)?;
    outer.finish()?;
    Ok(Image { name: split(&reference), id: format!("sha256:{digest}"), manifests: Vec::new(), archive })
}

/// With no owner or time, so that the bytes depend on the content alone.
fn append(tar: &mut tar::Builder<impl Write>, path: &Path, content: &[u8]) -> io::Result<()> {
    let mut header = tar::Header::new_gnu();
    header.set_size(content.len() as u64);
    header.set_mode(0o755);
    header.set_uid(0);
    header.set_gid(0);
    header.set_mtime(0);
    tar.append_data(&mut header, path.strip_prefix("/").unwrap_or(path), content)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::image::archive;

    #[test]
    fn the_loader_and_libraries_are_found_and_the_kernels_own_is_not() {
        let listing =
            "linux-vdso.so.1 (0x7f)\n\tlibc.so.6 => /my lib/libc.so.6 (0x7f)\n\t/lib64/ld.so.2 (0x7f)";
        assert_eq!(
            Vec::from_iter(libraries(listing)),
            [Path::new("/lib64/ld.so.2"), Path::new("/my lib/libc.so.6")]
        );
    }

    #[test]
    fn a_loader_that_is_a_link_is_kept_under_the_name_that_the_program_asks_for() {
        let found = libraries("\t/lib64/ld-linux-x86-64.so.2 => /usr/lib64/ld-linux-x86-64.so.2 (0x7f)");
        assert!(found.contains(Path::new("/lib64/ld-linux-x86-64.so.2")), "{found:?}");
    }

    #[tokio::test]
    async fn the_id_follows_the_content_and_reads_back_from_a_compressed_archive() {
        let dir = tempfile::tempdir().unwrap();
        let image = |name: &str, content: &str| {
            fs::write(dir.path().join(name), content).unwrap();
            write(&dir.path().join(name), &BTreeSet::new(), dir.path().join(format!("{name}.tar"))).unwrap()
        };
        let (one, same, other) = (image("a", "one"), image("b", "one"), image("c", "two"));
        assert_eq!(one.id, same.id);
        assert_ne!(one.id, other.id);

        let zipped = dir.path().join("a.tgz");
        let mut encoder =
            flate2::write::GzEncoder::new(File::create(&zipped).unwrap(), flate2::Compression::fast());
        encoder.write_all(&fs::read(&one.archive).unwrap()).unwrap();
        encoder.finish().unwrap();
        let read = archive::copy(&zipped, dir.path().join("copy.tar")).await.unwrap();
        assert_eq!((read.reference(), read.id), (one.reference(), one.id));

        let error = archive::copy(&dir.path().join("a"), dir.path().join("copy.tar")).await.unwrap_err();
        assert!(error.to_string().contains("/a: not an archive"), "{error}");
    }
}
