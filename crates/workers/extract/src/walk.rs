//! Goes through an attachment and the archives in it, and reports each file that is asked for.

use std::error::Error;
use std::io::Write;
use std::panic::{AssertUnwindSafe, catch_unwind};

use orga_extract_protocol::{
    Content, Format, Item, Job, MAX_DEPTH, MAX_SAVED, MAX_SIGNED, Path, Refusal, Request,
};

use crate::archive::Archive;
use crate::{document, signed, tnef};

/// A run ends once it has unpacked this many bytes, at all depths together.
const MAX_UNPACKED: usize = 256 << 20;

type Outcome = Result<(), Box<dyn Error>>;

struct Walk<'a, W> {
    job: &'a Job,
    output: W,
    unpacked: usize,
}

enum Opened {
    File(Content),
    Archive(Archive),
}

pub(crate) fn answer(request: &Request, file: Vec<u8>, output: impl Write) -> Outcome {
    let mut walk = Walk {
        job: &request.job,
        output,
        unpacked: 0,
    };
    walk.visit(Path::new(), &request.name, Ok(file))
}

impl<W: Write> Walk<'_, W> {
    fn visit(&mut self, path: Path, name: &str, file: Result<Vec<u8>, Refusal>) -> Outcome {
        let mut archive = match guarded(|| self.open(&path, name, file?)) {
            Ok(Opened::Archive(archive)) => archive,
            Ok(Opened::File(content)) => return self.report(path, Ok(content)),
            Err(refusal) => return self.report(path, Err(refusal)),
        };
        let files = archive.files();
        let listing = Content::Files {
            files: files.clone(),
            is_truncated: archive.is_truncated,
        };
        self.report(path.clone(), Ok(listing))?;
        for (index, listed) in files.iter().enumerate() {
            let inner = [&path[..], &[u16::try_from(index + 1)?]].concat();
            if self.wants(&inner) && self.unpacked < MAX_UNPACKED {
                let file = guarded(|| archive.take(index));
                self.unpacked += file.as_ref().map_or(0, Vec::len);
                self.visit(inner, &listed.name, file)?;
            }
        }
        Ok(())
    }

    fn wants(&self, path: &Path) -> bool {
        match self.job {
            Job::Read(wanted) | Job::Save(wanted) => wanted.starts_with(path),
            Job::ReadAll | Job::Unwrap => true,
        }
    }

    fn open(&self, path: &Path, name: &str, file: Vec<u8>) -> Result<Opened, Refusal> {
        match self.job {
            Job::Unwrap => {
                return whole(signed::content(&file).ok_or(Refusal::Damaged)?, MAX_SIGNED);
            }
            Job::Save(wanted) if wanted == path => return whole(file, MAX_SAVED),
            _ => {}
        }
        let format = Format::of(&file);
        if let Some(Format::Zip | Format::Compound) = format
            && let Some(content) = document::office(&file)
        {
            return content.map(Opened::File);
        }
        match format {
            Some(Format::Zip | Format::Tnef | Format::Cms) if path.len() >= MAX_DEPTH => {
                Err(Refusal::TooDeep)
            }
            Some(Format::Zip) => Archive::zip(file).map(Opened::Archive),
            Some(Format::Tnef) => tnef::unpack(&file).map(Opened::Archive),
            Some(Format::Cms) => signed::unpack(name, &file).map(Opened::Archive),
            Some(Format::Compound) => Err(Refusal::Unknown),
            Some(Format::Pdf) => document::pdf(file).map(Opened::File),
            None => document::other(file).map(Opened::File),
        }
    }

    fn report(&mut self, path: Path, content: Result<Content, Refusal>) -> Outcome {
        postcard::to_io(&Item { path, content }, &mut self.output)?;
        Ok(self.output.flush()?)
    }
}

fn whole(file: Vec<u8>, limit: usize) -> Result<Opened, Refusal> {
    match file.len() <= limit {
        true => Ok(Opened::File(Content::Bytes(file))),
        false => Err(Refusal::TooLarge),
    }
}

/// A panic costs one file, and not the others in its archive.
fn guarded<T>(parse: impl FnOnce() -> Result<T, Refusal>) -> Result<T, Refusal> {
    catch_unwind(AssertUnwindSafe(parse)).unwrap_or(Err(Refusal::Damaged))
}
