// Every event is kept for ever.
use std::{env, thread, time::Duration};

struct Event {
    payload: Vec<u8>,
}

fn receive(number: usize) -> Event {
    let payload = vec![1; 40_000 + number]; // cause
    Event { payload }
}

fn main() {
    let mut history = Vec::new();
    for number in 0..300 {
        history.push(receive(number));
        if env::args().len() > 1 && history.len() > 10 {
            history.remove(0);
        }
        thread::sleep(Duration::from_millis(3));
    }
    println!("{}", history.iter().map(|event| event.payload.len()).sum::<usize>());
}
