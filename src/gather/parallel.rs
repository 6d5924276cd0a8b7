//! Shares many files among a few threads.

use rayon::prelude::*;

/// A login node is shared.
const MOST_THREADS: usize = 8;
/// As the main thread has, for which the parsers' limits on nesting are set.
const STACK_BYTES: usize = 8 << 20;

/// What `work` makes of each item, in their order. `state` makes what it keeps from one item to the next.
pub(super) fn map<I: Sync, S, T: Send>(
    items: &[I],
    state: impl Fn() -> S + Sync,
    work: impl Fn(&mut S, &I) -> T + Sync,
) -> Vec<T> {
    let cores = || std::thread::available_parallelism().map_or(1, usize::from);
    let threads = if items.len() > 1 { cores().min(MOST_THREADS).min(items.len()) } else { 1 };
    let pool = || rayon::ThreadPoolBuilder::new().num_threads(threads).stack_size(STACK_BYTES).build().ok();
    // A user at the site's limit on processes gets no threads.
    match (threads > 1).then(pool).flatten() {
        Some(pool) => pool.install(|| items.par_iter().map_init(&state, &work).collect()),
        None => {
            let mut state = state();
            items.iter().map(|item| work(&mut state, item)).collect()
        }
    }
}
