use policy_ledger::durable::{Durable, Sending};
use policy_ledger::policy_tokio::{Client, Policy};
use policy_ledger::{
    Admitted, Backend, Destination, Effect, Ledger, OperationId, Settings, Signal, fingerprint,
};
use serde_json::json;

use crate::{Folder, indoubt};

fn block_on<T>(work: impl Future<Output = T>) -> T {
    tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(work)
}

/// By the database's clock, a call is dated late by as long as a statement took, which could put
/// it after the next one.
fn settings() -> Settings {
    Settings::new().time_source(|| std::time::UNIX_EPOCH.elapsed().unwrap().into())
}

/// Two emails in review, one that is refused for now, and a served operation with two effects in doubt.
async fn fill<DB: Backend>(
    ledger: &Ledger<DB>,
    hooked: std::sync::mpsc::Sender<String>,
) -> Durable<DB, String, u64> {
    let send = async |to: String, _| {
        Err(if to.starts_with("busy") { Signal::Refused } else { Signal::TimedOut })
    };
    let email = ledger
        .define("email", Client::new(Policy::builder().max_attempts(1).build().unwrap()).unwrap())
        .run(send);
    let email = email.on_settled(move |settled, _| {
        hooked.send(format!("{} {:?}", settled.payload, settled.outcome.into_value())).unwrap();
        async { Ok(()) }
    });
    let email = email.await.unwrap();
    for (key, to) in [("a", "ann@example.com"), ("b", "bob@example.com"), ("c", "busy@example.com")]
    {
        email.call(key, &to.to_owned()).await.unwrap().into_value();
    }
    let id = OperationId::new("acme", "POST /orders", "b").unwrap();
    let effects = ["fax", "text"].map(|name| Effect::new(Destination::Opaque, name));
    let Ok(Admitted::Run(worker)) = ledger.claim(&id, fingerprint::raw(b""), &effects, None).await
    else {
        panic!()
    };
    worker.finish(b"").await.unwrap_err();
    email
}

async fn a_person_settles_both_kinds<DB: Backend>(ledger: Ledger<DB>, url: &str) {
    let (sender, hooked) = std::sync::mpsc::channel();
    let email = fill(&ledger, sender).await;
    let run = |arguments: &str| indoubt(&format!("operations {arguments} --database {url}"), "");

    let listed = run("list").exits(0).prints("a email default call review cannot_repeat");
    listed.prints("has 3 in review").prints("and 1 pending");
    let first = run("list --json --review --limit 2").json();
    let second =
        run(&format!("list --json --review --after {}", first["next"].as_str().unwrap())).json();
    assert_eq!(
        (&first["operations"][1]["key"], &first["backlog"]["pending"]),
        (&json!("b"), &json!(1))
    );
    assert_eq!(
        (&second["operations"][0]["kind"], &second["next"]),
        (&json!("served"), &json!(null))
    );

    let wire_key = email.outcome("a").await.unwrap().report().wire_key.clone();
    let shown =
        run("show a").exits(0).prints("no reply came in time").prints("Unknown.").prints(&wire_key);
    assert!(!(shown.out + &run("show a --json").out).contains("ann@"));
    assert_eq!(run("show a --payload --json").json()["payload"], r#""ann@example.com""#);
    run("show c").prints("Not so far, but it may yet.").prints("A worker takes it up at");

    run("show b").refuses(r#"--kind served --tenant "acme" --operation "POST /orders""#);
    run("show nothing").refuses("no operation is on record under the key or reference `nothing`");
    run("resolve a --as committed").refuses("--by <NAME>");
    run("resolve a --as committed --by Ann --result {").refuses("--result is not JSON");
    run("resolve c --as absent --by Ann").refuses("not in doubt");
    run("reopen a --by Ann").refuses("A person has to resolve");
    run("list --after nonsense").refuses("not a cursor");

    run("resolve a --as committed --by Ann --result 18446744073709551615")
        .exits(0)
        .prints("Ann resolved it as committed.")
        .prints("hook has yet to run");
    ledger.settle_due().await.unwrap();
    assert_eq!(
        hooked.try_iter().collect::<Vec<_>>(),
        ["ann@example.com Some(18446744073709551615)"]
    );
    run("show a").prints("It has ended.").prints("The application's hook ran.");

    run("resolve b --kind served --as absent --by Ann").refuses("--effect");
    run("resolve b --kind served --as committed --effect 1 --by Ann")
        .exits(0)
        .prints("Look for effect 2, `text`");
    run("resolve b --kind served --as absent --by Ann").exits(0).prints("In part");
    run("resolve b --kind served --as acknowledged --by Ann")
        .exits(0)
        .prints("Ann acknowledged it.");
    run("resolve b --kind call --as retry --by Ann").exits(0).prints("waiting for another attempt");
    run("list --review").exits(0).prints("Nothing to list.");
}

#[test]
fn on_sqlite() {
    let folder = Folder::new();
    let path = folder.0.path().join("shop.db");
    let url = format!("sqlite://{}", path.display());
    block_on(async {
        a_person_settles_both_kinds(settings().sqlite(&path).await.unwrap(), &url).await
    });
}

#[test]
fn on_postgres() {
    let server = rig::Postgres::new();
    let url = server.database();
    indoubt(&format!("operations list --database {url}"), "").refuses("holds no ledger");
    block_on(async {
        a_person_settles_both_kinds(settings().postgres(&url).await.unwrap(), &url).await
    });
    server.stop("fast");
    indoubt(&format!("operations list --database {url}"), "").refuses("cannot connect to Postgres");
}

#[test]
fn it_creates_and_migrates_nothing() {
    let folder = Folder::new();
    folder.write("empty.db", "");
    folder.write(
        "notes.txt",
        "These are long enough that SQLite reads them, and are not a database.".repeat(9),
    );
    for (url, cause) in [
        ("sqlite://missing.db", "no database file at `missing.db`"),
        ("sqlite://empty.db", "holds no ledger"),
        ("sqlite://notes.txt", "not a database"),
        ("shop.db", "must be sqlite://PATH"),
    ] {
        folder.indoubt(&format!("operations list --database {url}"), "").refuses(cause);
    }
    assert_eq!(
        (folder.0.path().read_dir().unwrap().count(), folder.read("empty.db")),
        (2, String::new())
    );

    block_on(async {
        let ledger = Settings::new().sqlite(folder.0.path().join("served.db")).await.unwrap();
        folder
            .indoubt("operations list --database sqlite://served.db", "")
            .exits(0)
            .prints("Nothing to list.");
        assert!(sqlx::query("SELECT * FROM indoubt_calls").execute(ledger.pool()).await.is_err());
    });
}

#[test]
fn a_keyed_call_in_doubt_is_to_be_sent_again_and_explain_says_what_to_give_it() {
    let folder = Folder::new();
    let path = folder.0.path().join("shop.db");
    let url = format!("sqlite://{}", path.display());
    block_on(async {
        let ledger = settings().sqlite(&path).await.unwrap();
        let keyed = Policy::builder().destination(Destination::IdempotencyKey).max_attempts(1);
        let charge = ledger.define("charge", Client::new(keyed.build().unwrap()).unwrap()).run(
            async |_: u64, attempt: Sending| {
                assert!(!attempt.key().to_string().is_empty());
                Err::<u64, _>(Signal::TimedOut)
            },
        );
        charge.await.unwrap().call("a", &7).await.unwrap().into_value();
    });
    let run = |arguments: &str| indoubt(&format!("operations {arguments} --database {url}"), "");
    let shown = run("show a --json").json();
    assert_eq!((&shown["stage"], &shown["would_be_sent"]), (&json!("pending"), &json!(true)));
    assert!(!shown["summary"].to_string().contains("lookup"), "{shown}");
    for arguments in ["show a", "show a --json", "list", "list --json"] {
        indoubt("explain -", run(arguments).out).refuses("indoubt operations show KEY");
    }
}

#[test]
fn many_calls_are_settled_at_once_and_only_with_yes() {
    let folder = Folder::new();
    let path = folder.0.path().join("shop.db");
    let url = format!("sqlite://{}", path.display());
    block_on(async {
        drop(fill(&settings().sqlite(&path).await.unwrap(), std::sync::mpsc::channel().0).await)
    });
    let run = |arguments: &str, input: &str| {
        indoubt(&format!("operations {arguments} --database {url}"), input)
    };
    let in_review = || run("list --json", "").json()["backlog"]["in_review"].clone();

    let all = "resolve --all --why cannot_repeat --operation email --as retry --by me";
    run(all, "")
        .exits(0)
        .prints("b email default cannot_repeat")
        .prints("2 operations would be resolved as retry");
    let from = "resolve --from - --kind call --as absent --by me --yes";
    assert!(run(from, "a\nz\n").exits(2).err.contains("line 2: no operation is on record"));
    assert_eq!(in_review(), 3);

    run(from, "\u{feff}a\r\n\r\n a \r\n").exits(0).prints("1 operation resolved as absent.");
    run("reopen --all --kind call --by me --yes", "")
        .exits(1)
        .prints("0 operations reopened, and 1 refused");
    run(&format!("{all} --yes"), "").exits(0).prints("1 operation resolved as retry.");
    assert_eq!(in_review(), 1);

    let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_indoubt"));
    let listed = command.args(["operations", "list"]).env("DATABASE_URL", &url).output().unwrap();
    assert!(String::from_utf8_lossy(&listed.stdout).contains("has 1 in review"));
}
