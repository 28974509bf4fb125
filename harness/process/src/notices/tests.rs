use std::os::unix::fs::PermissionsExt;

use super::folder::{MOST_NOTICES, SLACK, STALL, Users};
use super::*;

fn folder() -> (tempfile::TempDir, NoticeFolder) {
    let parent = tempfile::tempdir().unwrap();
    let folder = NoticeFolder { path: parent.path().join("notices"), users: Users::One };
    (parent, folder)
}

fn posted(folder: &NoticeFolder, text: &str) -> NoticeWriter {
    let mut writer = folder.clone().writer();
    writer.post(text.as_bytes()).unwrap();
    writer
}

fn texts(reader: &mut NoticeReader) -> Vec<String> {
    let postings = reader.read().unwrap().into_iter();
    postings.map(|it| String::from_utf8(it.text.unwrap()).unwrap()).collect()
}

fn age(folder: &NoticeFolder, extension: &str, by: Duration) {
    for path in folder.files().unwrap().iter().filter(|it| has_extension(it, extension)) {
        File::open(path).unwrap().set_modified(SystemTime::now() - by).unwrap();
    }
}

#[test]
fn with_no_reader_nothing_is_left() {
    let (_parent, folder) = folder();
    drop(posted(&folder, "one"));
    assert_eq!(folder.files().unwrap(), [] as [PathBuf; 0]);
}

#[test]
fn a_notice_stays_until_the_reader_has_seen_its_last_text() {
    let (_parent, folder) = folder();
    let mut reader = folder.clone().reader();
    reader.read().unwrap();
    posted(&folder, "a long first text").post(b"last").unwrap();
    age(&folder, MARK, 20 * SLACK);
    age(&folder, NOTICE, 10 * SLACK);
    folder.sweep().unwrap();
    assert_eq!(texts(&mut reader), ["last"]);
    drop(reader);
    assert!(folder.files().unwrap().len() <= 1);
}

#[test]
fn a_stalled_reader_does_not_fill_the_folder_and_learns_of_its_loss() {
    let (_parent, folder) = folder();
    let mut reader = folder.clone().reader();
    reader.read().unwrap();
    for number in 0..=MOST_NOTICES {
        fs::write(folder.path.join(format!("{number}.{NOTICE}")), "").unwrap();
    }
    age(&folder, MARK, 3 * STALL);
    age(&folder, NOTICE, 2 * STALL);
    folder.sweep().unwrap();
    assert_eq!(folder.files().unwrap(), [] as [PathBuf; 0]);
    assert!(reader.read().is_err());
    assert!(reader.read().is_ok());
}

#[test]
fn a_folder_that_others_can_use_is_refused() {
    let (_parent, folder) = folder();
    fs::create_dir(&folder.path).unwrap();
    fs::set_permissions(&folder.path, fs::Permissions::from_mode(0o777)).unwrap();
    let error = folder.clone().writer().post(b"one").unwrap_err();
    assert!(error.to_string().ends_with("it is not a folder that only you can use"));
    assert!(folder.clone().reader().read().is_err());
    assert_eq!(folder.files().unwrap(), [] as [PathBuf; 0]);
}

#[test]
fn a_shared_folder_is_not_made_by_posting_and_no_link_is_taken_for_it() {
    let parent = tempfile::tempdir().unwrap();
    let folder = NoticeFolder::of_project(parent.path().join("notices"));
    assert!(folder.clone().writer().post(b"one").is_err());
    std::os::unix::fs::symlink(parent.path(), &folder.path).unwrap();
    folder.make().unwrap();
    assert!(folder.clone().writer().post(b"one").is_err());
    assert_eq!(parent.path().read_dir().unwrap().count(), 1);
}

#[test]
fn a_flag_stays_up_until_the_watcher_has_seen_it() {
    let folder = tempfile::tempdir().unwrap();
    let [mut watcher, mut other] = [(); 2].map(|()| Flag::on(folder.path().into()));
    watcher.raise();
    assert!(!watcher.look());
    other.raise();
    let lowering = std::thread::spawn(move || drop(other));
    assert!(watcher.look());
    lowering.join().unwrap();
    assert!(watcher.look() && !watcher.look());
}
