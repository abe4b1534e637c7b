//! Files that run when they are opened, and files that could hold such files.

use crate::body::extension;
use orga_mime::Entity;

const PROGRAMS: &[&str] = &[
    "apk",
    "app",
    "appimage",
    "application",
    "appx",
    "cpl",
    "com",
    "deb",
    "dll",
    "dmg",
    "exe",
    "gadget",
    "jar",
    "jnlp",
    "msc",
    "msi",
    "msix",
    "msp",
    "pif",
    "pkg",
    "rpm",
    "run",
    "scr",
    "xll",
];
const SCRIPTS: &[&str] = &[
    "applescript",
    "bash",
    "bat",
    "chm",
    "cmd",
    "command",
    "desktop",
    "hta",
    "inf",
    "iqy",
    "js",
    "jse",
    "library-ms",
    "lnk",
    "ps1",
    "psm1",
    "py",
    "pyw",
    "rdp",
    "reg",
    "scf",
    "scpt",
    "sct",
    "sh",
    "url",
    "vb",
    "vbe",
    "vbs",
    "ws",
    "wsc",
    "wsf",
    "wsh",
];
const MACRO_DOCUMENTS: &[&str] = &[
    "docm", "dotm", "one", "potm", "ppam", "ppsm", "pptm", "sldm", "slk", "xla", "xlam", "xlsb",
    "xlsm", "xltm",
];
/// Windows mounts these with a double click, and what is inside loses its Mark of the Web.
const DISK_IMAGES: &[&str] = &["img", "iso", "vhd", "vhdx"];
const DANGEROUS_TYPES: &[&str] = &[
    "android.package-archive",
    "/hta",
    "java-archive",
    "javascript",
    "macroenabled",
    "portable-executable",
    "vbscript",
    "x-bat",
    "x-dosexec",
    "x-executable",
    "x-ms-shortcut",
    "x-msdos-program",
    "x-msdownload",
    "x-msi",
    "x-shellscript",
];
const ARCHIVES: &[&str] = &[
    "7z", "ace", "arj", "bz2", "cab", "gz", "lzh", "rar", "tar", "tgz", "xz", "z", "zip", "zst",
];
/// Outlook's `winmail.dat` counts, as it holds files whose names are not seen.
const ARCHIVE_TYPES: &[&str] = &[
    "ms-tnef", "/zip", "/gzip", "/vnd.rar", "/x-7z", "/x-gzip", "/x-rar", "/x-tar", "/x-zip",
];

/// Whether a part is a program, a script or a macro document, by its name or its type.
pub(crate) fn is_dangerous(entity: &Entity) -> bool {
    // An attached mail is often named after its subject, which may end in a domain.
    let is_mail =
        entity.media_type == "message/rfc822" && has_extension(entity, &["com", "app", "one"]);
    (!is_mail && names(entity).any(|name| has_dangerous_name(&name)))
        || DANGEROUS_TYPES
            .iter()
            .any(|piece| entity.media_type.contains(piece))
        || entity.media_type == "application/x-sh"
}

/// Whether a file of this name is a program, a script or a macro document.
pub(crate) fn has_dangerous_name(name: &str) -> bool {
    let extension = extension(name);
    [PROGRAMS, SCRIPTS, MACRO_DOCUMENTS, DISK_IMAGES]
        .iter()
        .any(|list| list.contains(&extension.as_str()))
}

/// Whether a part is an archive, by its name or its type.
pub(crate) fn is_archive(entity: &Entity) -> bool {
    has_extension(entity, ARCHIVES)
        || ARCHIVE_TYPES
            .iter()
            .any(|piece| entity.media_type.contains(piece))
}

fn has_extension(entity: &Entity, extensions: &[&str]) -> bool {
    names(entity).any(|name| extensions.contains(&extension(&name).as_str()))
}

/// A part can have two names, and mail programs differ in which they take.
fn names(entity: &Entity) -> impl Iterator<Item = String> {
    entity
        .file_name()
        .into_iter()
        .chain(entity.parameter("name"))
}
