//! Ctrl-C, SIGTERM and SIGHUP. They end the process at once, unless it has work to put in order.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

/// `timeout` and launchers can deliver one signal twice within this time.
const ECHO: Duration = Duration::from_millis(250);
/// What shells report for Ctrl-C.
const EXIT_CODE: i32 = 130;

static IS_DEFERRED: AtomicBool = AtomicBool::new(false);
static REQUESTED: OnceLock<Instant> = OnceLock::new();

pub fn install() -> Result<(), ctrlc::Error> {
    // SAFETY: ignoring a signal runs no code.
    #[cfg(unix)]
    let ignore_hangups = || unsafe { libc::signal(libc::SIGHUP, libc::SIG_IGN) };
    #[cfg(unix)]
    let is_under_nohup = ignore_hangups() == libc::SIG_IGN;
    ctrlc::set_handler(on_signal)?;
    #[cfg(unix)]
    if is_under_nohup {
        ignore_hangups();
    }
    Ok(())
}

fn on_signal() {
    let is_first = REQUESTED.set(Instant::now()).is_ok();
    let is_insistent = REQUESTED.get().is_some_and(|first| first.elapsed() > ECHO);
    if is_insistent || !IS_DEFERRED.load(Ordering::SeqCst) {
        quit();
    }
    if is_first {
        say!("stopping, once the work so far is saved; press Ctrl-C again to quit without it");
    }
}

/// While this lives, a first signal only [requests](is_requested) a stop.
pub struct Deferral(());

pub fn defer() -> Deferral {
    IS_DEFERRED.store(true, Ordering::SeqCst);
    Deferral(())
}

impl Drop for Deferral {
    fn drop(&mut self) {
        IS_DEFERRED.store(false, Ordering::SeqCst);
    }
}

pub fn is_requested() -> bool {
    REQUESTED.get().is_some()
}

/// Ends the process by the signal, so that a shell's loop ends too. It runs no exit handlers, which
/// would wait for a driver that is compiling.
pub fn quit() -> ! {
    // SAFETY: none of these calls takes a pointer.
    unsafe {
        #[cfg(unix)]
        {
            libc::signal(libc::SIGINT, libc::SIG_DFL);
            libc::raise(libc::SIGINT);
        }
        libc::_exit(EXIT_CODE)
    }
}
