//! What travels as text between the command, the plugin and the report comes back the same.

use fastrand::Rng;
use gridlift_options::{Options, Span, Target, Verdict};

const CASES: u64 = 2000;

fn text(random: &mut Rng) -> String {
    let pieces = [
        "", "a.c", "\"", "\\", "\n", "\r", "\0", " ", ",", ":", "é", "\u{2028}", "𝄞", "{",
        "_ZN4grid",
    ];
    (0..random.usize(..6))
        .map(|_| pieces[random.usize(..pieces.len())])
        .collect()
}

#[test]
fn a_verdict_is_one_line_that_reads_back() {
    for mut random in (0..CASES).map(Rng::with_seed) {
        let [file, function, code, message, mapping] = [(); 5].map(|()| text(&mut random));
        let line = random.u32(..);
        let lifted = random.bool();
        let mappings = vec![mapping; random.usize(..3)];
        let verdict = Verdict {
            file,
            line,
            function,
            lifted,
            code,
            message,
            mappings,
            within: Some(line),
            log_lines: vec![line],
            regions: vec![line],
            span: Some(Span {
                first: line,
                last: line,
            }),
            written_in: Some(text(&mut random)),
            at_link: random.bool(),
        };
        let written = verdict.to_line();
        assert_eq!(
            written.find(['\n', '\r', '\0']),
            Some(written.len() - 1),
            "{written}"
        );
        assert_eq!(serde_json::from_str::<Verdict>(&written).unwrap(), verdict);
    }
}

#[test]
fn options_fit_in_a_variable_and_read_back() {
    for mut random in (0..CASES).map(Rng::with_seed) {
        let [chip, path, pattern] = [(); 3].map(|()| text(&mut random));
        let targets = [
            Target::Cpu,
            Target::Hip(chip),
            Target::OpenClWithMatrixTiles,
        ][random.usize(..3)..]
            .to_vec();
        let emit = random.bool().then(|| path.into());
        let reorder = random.bool();
        let options = Options {
            targets,
            emit,
            reorder,
            skip: vec![pattern],
            ..Options::default()
        };
        let written = serde_json::to_string(&options).unwrap();
        assert!(!written.contains('\0'), "{written}");
        assert_eq!(serde_json::from_str::<Options>(&written).unwrap(), options);
    }
}
