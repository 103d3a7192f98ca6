//! CSV files, as programs and people save them.

use crate::fixture::{Fixture, assert_close};

const TRANSFER: &str =
    "transfer --particles p.csv --origin 0,0,0 --size 1,1,1 --nodes 4,4,4 --out run --force";
const CLEAN: &str = "x,y,z,mass\n0.2,0.3,0.4,1\n0.5,0.6,0.7,2.5\n";

/// [`CLEAN`] with a column before the others.
fn after([name, first, second]: [&str; 3]) -> String {
    format!("{name},x,y,z,mass\n{first},0.2,0.3,0.4,1\n{second},0.5,0.6,0.7,2.5\n")
}

#[test]
fn a_table_as_it_is_really_saved_reads_as_a_clean_one() {
    let fixture = Fixture::new();
    let masses = |bytes: &[u8]| {
        fixture.write("p.csv", bytes);
        let ran = fixture.run(TRANSFER);
        assert_eq!(ran.status, 0, "{}: {}", String::from_utf8_lossy(bytes), ran.stderr);
        fixture.read_array("run/mass.npy")
    };
    let (clean, rows) = (masses(CLEAN.as_bytes()), CLEAN.split_once('\n').unwrap().1);
    let texts = [
        after(["colour", "#ff0000", "\"#00ff00\""]),
        after(["id", "#1", "#N/A"]),
        after(["note", "\"two\nlines, and \"\"quotes\"\"\"", "5\" disc"]),
        after(["F[0],F[1]", "1,0", "0,1"]),
        after(["T (K),T (C)", "273,0", "274,1"]),
        format!("# Columns are x y z and mass in SI units\n{CLEAN}"),
        format!("# x,y,z,mass come from the scanner\nScan 3\n\n{CLEAN}"),
        CLEAN.replace("\n0.5", "\n# now the big one!\n#0.1,0.1,0.1,7\n\n,,,\n0.5"),
        CLEAN.replace("\n0.5", "\nx,y,z,mass\n0.5"),
        CLEAN.replace("0.2", "0.2D+00"),
        // Spreadsheets.
        format!("\u{feff}{}", CLEAN.replace('\n', ",,\r\n")),
        format!("sep=;\r{}", CLEAN.replace(',', ";").replace('.', ",").replace('\n', "\r")),
        "x,y,z,mass\n\"0,2\",\"0,3\",\"0,4\",1\n\"0,5\",\"0,6\",\"0,7\",\"2,500\"".to_owned(),
        // NumPy, pandas, and R's `write.csv` and `write.table`.
        format!("# x,y,z,mass\n{}", rows.replace(',', " ")),
        format!("# x y z mass\n{rows}"),
        after(["", "0", "1"]),
        after(["\"\"", "\"1\"", "\"2\""]).replace("x,y,z,mass", "\"x\",\"y\",\"z\",\"mass\""),
        "\"x\" \"y\" \"z\" \"mass\"\n\"1\" 0.2 0.3 0.4 1\n\"2\" 0.5 0.6 0.7 2.5\n".to_owned(),
    ];
    let utf16 = format!("\u{feff}{}", CLEAN.replace(',', "\t"));
    let encoded = [
        utf16.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        [b"x (\xb5m),y,z,mass\n", rows.as_bytes()].concat(),
    ];
    for bytes in texts.map(String::into_bytes).into_iter().chain(encoded) {
        assert_close(&masses(&bytes), &clean);
    }
}

#[test]
fn what_is_ambiguous_is_refused_with_its_cause() {
    let fixture = Fixture::new();
    let unmarked = String::from_iter(CLEAN.chars().flat_map(|c| [c, '\0']));
    for (text, cause) in [
        (
            "x\ty\tz\tmass\n0\t0\t0\t1,250\n1\t1\t1\t900\n".to_owned(),
            "line 2: `mass` is `1,250`, which is ambiguous",
        ),
        ("x;y;z;mass\n0,5;0;0;1.5\n".to_owned(), "ambiguous"),
        (CLEAN.replace("2.5", "2,5"), "line 3: there are 5 values, but 4 columns"),
        (CLEAN.replace(",2.5", "").replace(',', " "), "line 3: there are 3 values"),
        (CLEAN.replace("0.5", "#N/A"), "`x` is `#N/A`"),
        (after(["note", "\"open", "shut"]), "line 2: a quote opens here"),
        (after(["name", "# old", "new"]), "could start a comment or a row"),
        (after(["x", "1", "2"]), "two `x` columns"),
        ("0.5,".repeat(100_000), "no line names the columns"),
        (unmarked, "UTF-16"),
    ] {
        fixture.write("p.csv", text);
        fixture.fail(TRANSFER, 2, &["p.csv", cause]);
    }
}

#[test]
fn a_touch_script_as_it_is_really_saved_reads_as_a_clean_one() {
    let fixture = Fixture::new();
    let smoke = |script: &str| {
        fixture.write("t.csv", script);
        fixture.succeed(
            "simulate touch --touches t.csv --grid 16 --frames 3 --scale 1 --out run --force",
        );
        fixture.read("run/frame-0002.png")
    };
    let clean = smoke("frame,x,y\n0,0.2,0.2\n1,0.5,0.5\n");
    assert!(smoke("frame,x,y\n0,0.2,0.2\n") != clean);
    for script in [
        "label,frame,x,y\n#1,0,0.2,0.2\n#2,1,0.5,0.5\n",
        "# frame counts from 0 and x and y run from 0 to 1\nframe,x,y\n0,.2,.2\n# now the big one!\n1,.5,.5\n",
        "# My eddylab touches for the demo\nframe,x,y\n0.000,0.200,0.200\n1.000,0.500,0.500\n",
    ] {
        assert!(smoke(script) == clean, "{script}");
    }
}
