//! Runs the plugin with a terminal of a given width as its standard output.

use std::fs::File;
use std::io::Read;
use std::os::fd::{FromRawFd, OwnedFd};
use std::process::Stdio;
use std::ptr::null_mut;

use super::{Run, Sandbox};

impl Sandbox {
    /// The output has no colours, and plain line ends.
    pub fn run_in_terminal(&self, columns: u16, arguments: &str) -> Run {
        let mut size = libc::winsize { ws_row: 50, ws_col: columns, ws_xpixel: 0, ws_ypixel: 0 };
        let (mut ours, mut theirs) = (0, 0);
        // SAFETY: the pointers are valid for the call, and the two descriptors that it opens have no other owner.
        let (ours, theirs) = unsafe {
            assert_eq!(libc::openpty(&mut ours, &mut theirs, null_mut(), null_mut(), &raw mut size), 0);
            (OwnedFd::from_raw_fd(ours), OwnedFd::from_raw_fd(theirs))
        };
        // Unlike the originals, the copies are not inherited by the programs that other tests start.
        let [ours, theirs] = [ours, theirs].map(|descriptor| descriptor.try_clone().unwrap());
        let child = self.command(arguments).env("NO_COLOR", "1").stdout(theirs).stderr(Stdio::piped()).spawn().unwrap();
        let reader = std::thread::spawn(move || {
            let mut shown = Vec::new();
            // Linux reports the end of a terminal's output as an error.
            let _ = File::from(ours).read_to_end(&mut shown);
            String::from_utf8(shown).unwrap().replace("\r\n", "\n")
        });
        let run = Run::from(child.wait_with_output().unwrap());
        Run { stdout: reader.join().unwrap(), ..run }
    }
}
