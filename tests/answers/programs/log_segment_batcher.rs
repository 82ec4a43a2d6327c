//! Healthy: gathers log records in memory and flushes each full segment, ending part-way through one.
use std::io::{self, Write};
use std::thread::sleep;
use std::time::Duration;

const RECORD_BYTES: usize = 2048;
const SEGMENT_RECORDS: usize = 30_000;

fn flush(pending: &mut Vec<Vec<u8>>, output: &mut impl Write) -> io::Result<()> {
    pending.sort_unstable();
    for record in pending.drain(..) {
        output.write_all(&record)?;
    }
    output.flush()
}

fn main() -> io::Result<()> {
    let mut output = io::sink();
    let mut pending = Vec::new();
    for sequence in 0..115_000u64 {
        let mut record = vec![b' '; RECORD_BYTES]; // cause
        let key = sequence.wrapping_mul(0x9e37_79b9_7f4a_7c15);
        record[..8].copy_from_slice(&key.to_be_bytes());
        pending.push(record);
        if pending.len() == SEGMENT_RECORDS {
            flush(&mut pending, &mut output)?;
        }
        if sequence % 100 == 0 {
            sleep(Duration::from_millis(1));
        }
    }
    flush(&mut pending, &mut output)
}
