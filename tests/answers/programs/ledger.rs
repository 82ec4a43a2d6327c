// Healthy: all the allocating is done in Rust's standard library.
use std::collections::HashMap;

fn balances(count: u64) -> HashMap<u64, u64> {
    (0..count).map(|account| (account, account % 7)).collect() // cause
}

fn main() {
    let names: Vec<String> = (0..100).map(|n| format!("account {}", n)).collect();
    println!("{}", balances(200_000).len() + names.len());
}
