// Each allocating line ends with the name that a report must give its function.
mod store {
    pub struct Shelf<T>(pub Vec<T>);

    impl<T> Shelf<T> {
        pub fn new() -> Self {
            Shelf(Vec::with_capacity(1 << 20)) // traits::store::Shelf::new
        }
    }

    impl<T> Default for Shelf<T> {
        fn default() -> Self {
            Shelf(Vec::with_capacity(2 << 20)) // traits::store::Shelf::default
        }
    }

    pub trait Pad {
        fn pad(&self) -> Vec<u8>;
    }

    impl<T> Pad for T {
        fn pad(&self) -> Vec<u8> {
            Vec::with_capacity(3 << 20) // traits::store::Pad::pad
        }
    }
}

fn keep<T>(items: Vec<T>) {
    println!("{:p}", items.as_ptr());
    std::mem::forget(items);
}

fn main() {
    use store::{Pad, Shelf};
    keep(Shelf::<u64>::new().0);
    keep(Shelf::<u8>::default().0);
    keep(7u8.pad());
    let make = |count| {
        Vec::<u8>::with_capacity(count) // traits::main::{closure}
    };
    keep(make(4 << 20));
}
