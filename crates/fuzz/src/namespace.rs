//! A namespace in memory, made from an export and driven by requests as they are written in the manual.

use std::{collections::BTreeMap, sync::mpsc};

use anteroom_api::{Call, Code, Duration, NamespacedCalls, Problem, parse};
use anteroom_core::{Batch, Blob, Core, Credential, Draft, Importer, Loader, Moment, Now, Op, Request, Scan};
use serde::Serialize;
use serde_json::Value;

/// Between them they have every kind of record.
pub const SAMPLES: [&str; 2] = [
    include_str!("../../anteroom/tests/stored/format-1/default.jsonl"),
    include_str!("../../anteroom/tests/stored/format-1/unfinished.jsonl"),
];

/// An export's first line and its records. The other lines are the server's business.
pub fn lines(export: &str) -> impl Iterator<Item = &str> {
    export.lines().take(1).chain(export.lines().filter(|line| line.starts_with(r#"{"table":"#)))
}

pub fn moment() -> Moment {
    serde_json::from_str(SAMPLES[0].lines().next().unwrap()).unwrap()
}

#[derive(Default)]
pub struct Log {
    pub commits: Vec<Vec<u8>>,
    packs: BTreeMap<u64, Vec<u8>>,
}

impl Log {
    pub fn of_commit(commit: &[u8]) -> Self {
        Self { commits: vec![commit.to_vec()], ..Self::default() }
    }

    pub fn import<'a>(mut lines: impl Iterator<Item = &'a str>) -> Result<Self, String> {
        let moment = serde_json::from_str(lines.next().unwrap_or_default()).map_err(|error| error.to_string())?;
        let (mut importer, mut log) = (Importer::new(moment), Self::default());
        lines.try_for_each(|line| importer.read(line.as_bytes()))?;
        log.store(importer.finish());
        Ok(log)
    }

    fn store(&mut self, batch: Batch) {
        self.commits.extend(Some(batch.changes).filter(|changes| !changes.is_empty()));
        self.packs.extend(batch.packs);
        batch.answers.into_iter().for_each(|answer| answer());
    }

    fn read(&self, blob: Blob) -> Option<Vec<u8>> {
        let range = blob.range();
        let (start, pack) = self.packs.range(..=range.start).next_back()?;
        pack.get((range.start - start) as usize..(range.end - start) as usize).map(<[u8]>::to_vec)
    }

    pub fn load(&self) -> Result<Loader, String> {
        let mut loader = Loader::new("default".parse().unwrap(), Default::default(), start(), [7; 32]);
        (1..).zip(&self.commits).try_for_each(|(seq, commit)| loader.replay(seq, commit))?;
        Ok(loader)
    }

    pub fn export(&self, loader: &mut Loader) -> String {
        let moment = loader.moment();
        let (mut scan, mut lines) = (Scan::of(&moment), serde_json::to_vec(&moment).unwrap());
        lines.push(b'\n');
        while let Some(mut stretch) = loader.next_stretch(&mut scan) {
            while let Some(portion) = stretch.next_portion() {
                let payloads = portion.blobs.iter().map(|blob| self.read(*blob)).collect();
                portion.write(payloads, &mut lines, drop);
            }
        }
        String::from_utf8(lines).unwrap()
    }

    /// Its export is accepted, and makes a log with the same export. Returns that.
    pub fn assert_survives_transfer(&self) -> String {
        let export = self.export(&mut self.load().unwrap());
        let copy = Self::import(export.lines()).unwrap_or_else(|why| panic!("a line {why}:\n{export}"));
        let again = copy.export(&mut copy.load().unwrap());
        assert_eq!(export.lines().zip(again.lines()).find(|(first, second)| first != second), None);
        assert_eq!(export.len(), again.len());
        export
    }
}

fn start() -> Now {
    Now { wall_micros: moment().taken_at.0 * 1000, steady_micros: 0 }
}

pub struct Namespace {
    core: Core,
    pub log: Log,
    now: Now,
}

impl Namespace {
    /// Refuses what an import would.
    pub fn open(log: Log) -> Result<Self, String> {
        let loader = log.load()?;
        loader.check_fit()?;
        let mut namespace = Self { core: loader.finish(start()), log, now: start() };
        namespace.pass(Duration::ZERO);
        Ok(namespace)
    }

    pub fn assert_fits(&self) {
        assert_eq!(self.log.load().unwrap().check_fit(), Ok(()), "a backup of this could not be restored");
    }

    fn commit(&mut self) {
        self.core.take_batches().into_iter().for_each(|batch| self.log.store(batch));
    }

    pub fn pass(&mut self, period: Duration) {
        let micros = 1000 * period.millis() as i64;
        self.now = Now { wall_micros: self.now.wall_micros + micros, steady_micros: self.now.steady_micros + micros };
        let comes_to_rest = (0..1000).any(|_| {
            self.core.tick(self.now);
            self.commit();
            self.core.next_due().is_none_or(|due| !due.is_zero())
        });
        assert!(comes_to_rest, "something is due for ever");
    }

    /// A call that would wait is answered at once.
    pub fn call<O: Op>(&mut self, op: O) -> Result<O::Output, Problem> {
        anteroom_core::check(&op, &Default::default())?;
        let (sender, answer) = mpsc::channel::<Result<Draft<O::Output>, Problem>>();
        let request = Request { op, credential: Credential::Admin, key: None };
        if let Some(waiter) = self.core.apply(self.now, request, move |outcome| drop(sender.send(outcome))) {
            self.core.cut_short(self.now, waiter);
        }
        self.commit();
        let draft = answer.try_recv().expect("every call is answered")?;
        let payloads = draft.blobs().map(|blob| self.log.read(blob)).collect();
        let (answer, damaged) = draft.finish(payloads);
        if !damaged.is_empty() {
            self.core.report_damage(self.now, &damaged);
            self.commit();
        }
        answer.ok_or_else(|| Problem::new(Code::Damaged, "a payload was lost"))
    }

    /// Sends a request such as `POST queues/mail/claim?wait=5s {"max": 2}`. A refusal comes back as `null`.
    pub fn send(&mut self, request: &str) -> Value {
        let mut parts = request.splitn(3, ' ');
        let [method, target, body] = [(); 3].map(|()| parts.next().unwrap_or_default());
        let (path, query) = target.split_once('?').unwrap_or((target, ""));
        let line = Line { method, path: path.split('/').collect(), query, body };
        match <NamespacedCalls as Routed>::send(self, &line) {
            Some(Ok(answer)) => serde_json::from_str(&answer).unwrap_or_default(),
            Some(Err(problem)) => {
                assert!(!problem.detail.is_empty() && (problem.code.status() < 500 || problem.code == Code::Damaged));
                Value::Null
            }
            None => Value::Null,
        }
    }
}

struct Line<'a> {
    method: &'a str,
    path: Vec<&'a str>,
    query: &'a str,
    body: &'a str,
}

trait Routed {
    fn send(_: &mut Namespace, _: &Line<'_>) -> Option<Result<String, Problem>> {
        None
    }
}

impl Routed for () {}

impl<A: Routed, B: Routed> Routed for (A, B) {
    fn send(namespace: &mut Namespace, line: &Line<'_>) -> Option<Result<String, Problem>> {
        A::send(namespace, line).or_else(|| B::send(namespace, line))
    }
}

impl<C: Call + Op<Output = C::Answer>> Routed for (C,) {
    fn send(namespace: &mut Namespace, line: &Line<'_>) -> Option<Result<String, Problem>> {
        let own = || C::PATH["/v1/".len()..].split('/');
        let fits = C::METHOD == line.method
            && own().zip(&line.path).all(|(own, given)| own == *given || own.starts_with('{'))
            && own().count() == line.path.len();
        fits.then(|| {
            let params = own().zip(&line.path).filter(|(own, _)| own.starts_with('{')).map(|(_, given)| *given);
            namespace.call(parse::call::<C>(&params.collect::<Vec<_>>(), line.query, line.body.as_bytes())?).map(show)
        })
    }
}

fn show(answer: impl Serialize) -> String {
    serde_json::to_string(&answer).expect("every answer can be written")
}
