//! A whole outside solver: Gauss-Seidel with an option `omega`, with nothing but the standard library.
//! `docs/outside-solvers.md` gives the protocol.

use std::error::Error;
use std::io::{self, BufRead, Read, Write};
use std::time::Instant;

fn receive<V>(count: usize, decode: fn([u8; 8]) -> V) -> io::Result<Vec<V>> {
    let mut bytes = vec![0; 8 * count];
    io::stdin().read_exact(&mut bytes)?;
    Ok(bytes.as_chunks().0.iter().copied().map(decode).collect())
}

fn main() -> Result<(), Box<dyn Error>> {
    println!("eddylab-solver 2 Gauss-Seidel on sparse rows");
    let (mut line, mut rows) = (String::new(), Vec::<Vec<(usize, f64)>>::new());
    let mut omega = 1.0;
    while io::stdin().lock().read_line(&mut line)? > 0 {
        match line.split_whitespace().collect::<Vec<_>>()[..] {
            ["option", "omega", value] if value.parse::<f64>().is_ok() => {
                omega = value.parse()?;
                println!("ok");
            }
            ["option", ..] => println!("refuse it takes only a number as omega"),
            ["setup", count, entries, ..] => {
                let index = |bytes| u64::from_le_bytes(bytes) as usize;
                let starts = receive(count.parse::<usize>()? + 1, index)?;
                let columns = receive(entries.parse()?, index)?;
                let values = receive(columns.len(), f64::from_le_bytes)?;
                let row =
                    |ends: &[usize]| (ends[0]..ends[1]).map(|n| (columns[n], values[n])).collect();
                rows = starts.windows(2).map(row).collect();
                println!("ok 0");
            }
            ["solve", tolerance, most] => {
                let b = receive(rows.len(), f64::from_le_bytes)?;
                let mut x = receive(rows.len(), f64::from_le_bytes)?;
                let start = Instant::now();
                let sweeps = solve(&rows, &b, &mut x, omega, tolerance.parse()?, most.parse()?);
                println!("ok {} {sweeps}", start.elapsed().as_secs_f64());
                io::stdout().write_all(&Vec::from_iter(x.iter().flat_map(|x| x.to_le_bytes())))?;
            }
            _ => println!("error unknown request"),
        }
        io::stdout().flush()?;
        line.clear();
    }
    Ok(())
}

fn solve(
    rows: &[Vec<(usize, f64)>],
    b: &[f64],
    x: &mut [f64],
    omega: f64,
    tolerance: f64,
    most: usize,
) -> usize {
    let residual = |i: usize, x: &[f64]| b[i] - rows[i].iter().map(|&(j, a)| a * x[j]).sum::<f64>();
    let goal = tolerance * tolerance * b.iter().map(|b| b * b).sum::<f64>();
    for sweep in 0..most {
        if tolerance > 0.0 && (0..b.len()).map(|i| residual(i, x).powi(2)).sum::<f64>() <= goal {
            return sweep;
        }
        for (i, row) in rows.iter().enumerate() {
            if let Some((_, diagonal)) = row.iter().find(|entry| entry.0 == i) {
                x[i] += omega * residual(i, x) / diagonal;
            }
        }
    }
    most
}
