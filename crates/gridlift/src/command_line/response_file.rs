//! `@FILE` arguments, in the GNU syntax that clang, flang and the linkers share.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStringExt;
use std::path::Path;
use std::{fs, io};

use super::strip_prefix;

/// A file that includes itself stays unexpanded at this depth, for the wrapped tool to report.
const DEEPEST_NESTING: usize = 16;

/// Replaces every response file by its words.
pub fn expand_all(arguments: &[OsString]) -> Vec<OsString> {
    expand_where(arguments, |_| true)
}

/// Replaces only the response files that hold a `wanted` word, so that a very long line stays in its file.
pub fn expand_where(arguments: &[OsString], wanted: impl Fn(&OsStr) -> bool) -> Vec<OsString> {
    let mut result = Vec::with_capacity(arguments.len());
    for argument in arguments {
        let mut words = Vec::new();
        expand(argument.clone(), &mut Vec::new(), &mut words);
        if words.iter().any(|word| wanted(word)) {
            result.append(&mut words);
        } else {
            result.push(argument.clone());
        }
    }
    result
}

/// The contents of a response file, after any byte order mark. A pipe is left alone, because it can be read only once.
pub fn read(argument: &OsStr) -> Option<Vec<u8>> {
    let path = Some(Path::new(strip_prefix(argument, "@")?)).filter(|path| path.is_file())?;
    let bytes = fs::read(path).ok()?;
    Some(
        bytes
            .strip_prefix("\u{feff}".as_bytes())
            .unwrap_or(&bytes)
            .to_vec(),
    )
}

/// Writes a response file, and returns the argument that stands for its words.
pub fn write(path: &Path, words: &[OsString]) -> io::Result<OsString> {
    let mut text = Vec::new();
    for word in words {
        text.push(b'"');
        for &byte in word.as_encoded_bytes() {
            text.extend(b"\\\"".contains(&byte).then_some(b'\\'));
            text.push(byte);
        }
        text.extend(b"\"\n");
    }
    fs::write(path, text)?;
    Ok([OsStr::new("@"), path.as_os_str()].into_iter().collect())
}

fn expand(argument: OsString, open: &mut Vec<OsString>, words: &mut Vec<OsString>) {
    match read(&argument).filter(|_| open.len() < DEEPEST_NESTING && !open.contains(&argument)) {
        Some(text) => {
            open.push(argument);
            for word in split(&text).into_iter() {
                expand(word, open, words);
            }
            open.pop();
        }
        None => words.push(argument),
    }
}

fn split(text: &[u8]) -> Vec<OsString> {
    let mut words = Vec::new();
    let mut word: Option<Vec<u8>> = None;
    let mut quote = None;
    let mut bytes = text.iter().copied();
    while let Some(byte) = bytes.next() {
        match (byte, quote) {
            (b'\\', _) => word
                .get_or_insert_default()
                .push(bytes.next().unwrap_or(byte)),
            (_, Some(open)) if byte == open => quote = None,
            (b'"' | b'\'', None) => {
                quote = Some(byte);
                word.get_or_insert_default();
            }
            (b' ' | b'\t' | b'\r' | b'\n', None) => {
                words.extend(word.take().map(OsString::from_vec))
            }
            _ => word.get_or_insert_default().push(byte),
        }
    }
    words.extend(word.map(OsString::from_vec));
    words
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quotes_escapes_and_line_ends() {
        let words = split("-c \"é a.c\"\r\n-DX='\"y\"' b\\ c\r\n".as_bytes());
        assert_eq!(words, ["-c", "é a.c", "-DX=\"y\"", "b c"]);
    }

    #[test]
    fn written_words_are_read_back() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let words = ["é a.o", "it's", "a\\\"b", "two\nlines"].map(OsString::from);
        assert_eq!(expand_all(&[write(file.path(), &words).unwrap()]), words);
    }

    #[test]
    fn a_file_that_includes_itself_is_left_to_the_compiler() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let argument = format!("@{}", file.path().display());
        fs::write(&file, format!("-c {argument}")).unwrap();
        assert_eq!(
            expand_all(&[argument.clone().into()]),
            ["-c", argument.as_str()]
        );
    }
}
