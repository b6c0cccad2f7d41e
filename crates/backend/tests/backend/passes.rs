//! The files in `tests/passes`, each with one or more lines `; RUN PREFIX: ARGUMENTS`.
//!
//! What `gridlift opt ARGUMENTS FILE` prints, remarks first, must satisfy the file's `FileCheck` lines of that prefix, and
//! a second run must change nothing. Under a prefix that starts with `ERROR`, the run must fail cleanly instead.

use std::fs;
use std::process::Command;

use crate::support::{backend, feed, files, succeed, text};

#[test]
fn file_tests() {
    for (path, module) in files("passes") {
        let runs: Vec<_> = module
            .lines()
            .filter_map(|line| line.strip_prefix("; RUN ")?.split_once(": "))
            .collect();
        assert!(!runs.is_empty(), "{} has no RUN line", path.display());
        for (prefix, arguments) in runs {
            let run = |input: &[u8]| {
                feed(
                    backend().arg("opt").args(arguments.split(' ')).arg("-"),
                    input,
                )
            };
            let output = run(module.as_bytes());
            let said = [&output.stderr[..], &output.stdout].concat();
            let context = format!("{} under {prefix}:\n{}", path.display(), text(said.clone()));
            if prefix.starts_with("ERROR") {
                assert!(
                    output.status.code() == Some(1) && output.stdout.is_empty(),
                    "{context}"
                );
            } else {
                assert!(output.status.success(), "{context}");
                assert_eq!(
                    text(run(&output.stdout).stdout),
                    text(output.stdout),
                    "not idempotent: {context}"
                );
            }
            // The RUN line itself must not be read as a check.
            let checks = tempfile::NamedTempFile::new().unwrap();
            fs::write(&checks, module.replace(&format!("; RUN {prefix}:"), ";")).unwrap();
            let checked = feed(
                Command::new("FileCheck-22")
                    .arg(checks.path())
                    .args(["--check-prefix", prefix]),
                &said,
            );
            assert!(
                checked.status.success(),
                "{}: {}",
                path.display(),
                text(checked.stderr)
            );
        }
    }
}

const MODULE: &str = "target triple = \"nvptx64-nvidia-cuda\"\ndefine void @f() {\n  ret void\n}\n";

#[test]
fn reads_bitcode_crlf_a_bom_and_any_path() {
    let folder = tempfile::tempdir().unwrap();
    let bitcode = succeed(&mut Command::new("llvm-as-22"), MODULE.as_bytes()).stdout;
    for bytes in [
        bitcode,
        format!("\u{feff}{}", MODULE.replace('\n', "\r\n")).into_bytes(),
    ] {
        let path = folder.path().join("mon noyau été.ll");
        fs::write(&path, bytes).unwrap();
        assert!(
            text(succeed(backend().args(["opt", "--passes=ids"]).arg(&path), b"").stdout)
                .contains("define void @f()")
        );
    }
}

#[test]
fn bad_input_to_a_pass_is_named() {
    assert_refuses(&[
        (
            "opt --passes=ids -",
            "int main() {}",
            "'-' is not valid LLVM IR: <stdin>:1:1",
        ),
        (
            "opt --passes=ids -",
            "\u{7f}ELF\u{2}\u{1}\0\0",
            "is not valid LLVM IR",
        ),
        ("opt --passes=ids -", "BC\u{0}", "is not valid LLVM IR"),
        (
            "opt --passes=ids -",
            "define i32 @f() {\n%a = add i32 %a, 1\nret i32 %a\n}",
            "reference their own value",
        ),
        (
            "opt --passes=ids no-such-file.ll",
            "",
            "cannot read 'no-such-file.ll': No such file",
        ),
        (
            "opt --passes=ids,rnages -",
            MODULE,
            "unknown pass 'rnages'; the passes are",
        ),
        (
            "opt --passes=ranges<wide> -",
            MODULE,
            "pass 'ranges' has no parameter 'wide'",
        ),
        (
            "opt --passes=walk-order<order=XXZ> -",
            MODULE,
            "has no parameter 'order=XXZ'",
        ),
        (
            "opt --passes=implicit-inputs -",
            MODULE,
            "is for AMDGPU modules, but this module has the target triple 'nvptx64",
        ),
        (
            "opt --passes=walk-order -",
            MODULE,
            "pass 'walk-order' is for Intel's",
        ),
        ("opt --passes=ids -", "", "has no target triple"),
        (
            "opt --passes=math --triple=x86_64-linux-gnu -",
            MODULE,
            "pass 'math' is for NVPTX, AMDGPU and SPIR-V",
        ),
        ("opt -", MODULE, "a list of passes and an input are needed"),
        ("opt --pases=ids -", MODULE, "invalid option '--pases'"),
    ]);
}

#[test]
fn bad_input_to_a_target_is_named() {
    let calls = |name: &str, ty: &str| {
        format!(
            r#"declare {ty} @{name}({ty})
            define void @kernel(ptr addrspace(1) %p) "gridlift-kernel"="32" {{
              %x = load {ty}, ptr addrspace(1) %p
              %y = call {ty} @{name}({ty} %x)
              store {ty} %y, ptr addrspace(1) %p
              ret void
            }}"#
        )
    };
    let unknown = calls("mystery", "i32");
    let long_double = calls("expl", "x86_fp80");
    let exp = calls("exp", "double");
    assert_refuses(&[
        (
            "compile --target metal - -o -",
            "",
            "unknown target 'metal'",
        ),
        (
            "compile --target hip:gfx94 - -o -",
            "",
            "unknown chip 'gfx94'; the chips are gfx900,",
        ),
        (
            "compile --target opencl - -o -",
            &unknown,
            "'kernel' cannot run on this device: it calls 'mystery'",
        ),
        (
            "compile --target cuda:sm_70 - -o -",
            &unknown,
            "it calls 'mystery'",
        ),
        (
            "compile --target hip:gfx942 - -o -",
            &long_double,
            "'expl' computes in long double",
        ),
        (
            "compile --target cuda:sm_70 --libdevice Cargo.toml - -o -",
            &exp,
            "maths library 'Cargo.toml': it is not bitcode",
        ),
    ]);
}

/// Each case has the arguments, the input, and a part of the error.
fn assert_refuses(cases: &[(&str, &str, &str)]) {
    for &(arguments, input, message) in cases {
        let output = feed(backend().args(arguments.split(' ')), input.as_bytes());
        let said = text(output.stderr);
        assert!(
            said.starts_with("gridlift: error: ") && said.contains(message),
            "{arguments}: {said}"
        );
        assert!(
            output.status.code() == Some(1) && output.stdout.is_empty(),
            "{arguments}"
        );
    }
}
