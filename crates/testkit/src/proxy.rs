//! A line between two loopback ports that a test can cut, or make lose an answer.

use std::{
    io::{Read, Write},
    net::{Shutdown, TcpListener, TcpStream},
    sync::{
        Arc, Mutex, OnceLock,
        atomic::{AtomicBool, Ordering::SeqCst},
    },
    thread,
    time::Duration,
};

use crate::until;

pub struct Proxy {
    port: u16,
    state: Arc<State>,
}

#[derive(Default)]
struct State {
    target: OnceLock<u16>,
    is_cut: AtomicBool,
    is_dropped: AtomicBool,
    /// The next request that holds this text gets no answer.
    doomed: Mutex<Option<&'static str>>,
}

impl Proxy {
    pub fn to(target: u16) -> Self {
        let proxy = Self::to_be_aimed();
        proxy.aim(target);
        proxy
    }

    /// For a server that must be told the proxy's port before its own is known.
    pub fn to_be_aimed() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let proxy = Self { port: listener.local_addr().unwrap().port(), state: Arc::default() };
        let state = Arc::clone(&proxy.state);
        thread::spawn(move || {
            for client in listener.incoming().flatten().take_while(|_| !state.is_dropped.load(SeqCst)) {
                let Some(target) = state.target.get() else { continue };
                let Ok(server) = TcpStream::connect(("127.0.0.1", *target)) else { continue };
                let ends = Arc::new((client, server, AtomicBool::new(false)));
                for is_request in [true, false] {
                    let (state, ends) = (Arc::clone(&state), Arc::clone(&ends));
                    thread::spawn(move || state.pump(&ends, is_request));
                }
            }
        });
        proxy
    }

    pub fn aim(&self, target: u16) {
        self.state.target.set(target).unwrap();
    }

    pub fn port(&self) -> u16 {
        self.port
    }

    /// Lets nothing through, and tells neither end. What was sent arrives late, once the line is mended.
    pub fn cut(&self) {
        self.state.is_cut.store(true, SeqCst);
    }

    pub fn mend(&self) {
        self.state.is_cut.store(false, SeqCst);
    }

    /// Delivers the next request that holds `text`, and breaks its connection in place of the answer.
    pub fn lose_answer_to(&self, text: &'static str) {
        *self.state.doomed.lock().unwrap() = Some(text);
    }

    /// Waits until that request has come.
    pub fn await_loss(&self) {
        until("the doomed request has come", || self.state.doomed.lock().unwrap().is_none());
    }
}

impl State {
    fn pump(&self, (client, server, loses_answer): &(TcpStream, TcpStream, AtomicBool), is_request: bool) {
        let (mut from, mut to) = if is_request { (client, server) } else { (server, client) };
        let (mut buffer, _) = (vec![0; 64 << 10], to.set_nodelay(true));
        loop {
            let length = from.read(&mut buffer).unwrap_or(0);
            while self.is_cut.load(SeqCst) {
                thread::sleep(Duration::from_millis(5));
            }
            let bytes = &buffer[..length];
            let holds = |text: &mut &str| bytes.windows(text.len()).any(|window| window == text.as_bytes());
            if is_request && self.doomed.lock().unwrap().take_if(holds).is_some() {
                loses_answer.store(true, SeqCst);
            }
            if length == 0 || (!is_request && loses_answer.load(SeqCst)) || to.write_all(bytes).is_err() {
                let _ = (to.shutdown(Shutdown::Both), from.shutdown(Shutdown::Both));
                return;
            }
        }
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        self.mend();
        self.state.is_dropped.store(true, SeqCst);
        // Wakes the thread that accepts.
        let _ = TcpStream::connect(("127.0.0.1", self.port));
    }
}
