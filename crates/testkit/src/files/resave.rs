//! Files that only LibreOffice can write: the binary formats, and encrypted ones.

use std::{
    fs,
    process::{Command, Stdio},
};

use super::{docx, each};
use crate::{eventually, programs::KillOnDrop};

pub struct Resave<'a> {
    pub source: Vec<u8>,
    /// LibreOffice's name for the format, such as `MS Word 97`.
    pub filter: &'a str,
    pub password: Option<&'a str>,
}

/// Needs LibreOffice.
pub fn encrypted_docx(text: &str, password: &str) -> Vec<u8> {
    let [file] = resave([Resave { source: docx(&[text]), filter: "MS Word 2007 XML", password: Some(password) }]);
    file
}

/// Needs LibreOffice. Its command line takes no password, so a macro does the saving.
pub fn resave<const N: usize>(files: [Resave; N]) -> [Vec<u8>; N] {
    let folder = tempfile::tempdir().unwrap();
    let url = format!("file://{}", folder.path().display());
    let calls = each(files.iter().enumerate(), |(index, file)| {
        fs::write(folder.path().join(index.to_string()), &file.source).unwrap();
        let password = each(file.password, |password| match file.filter.ends_with("XML") {
            true => format!(
                r#", Setting("EncryptionData", Array(Named("CryptoType", "Standard"), Named("OOXPassword", "{password}")))"#
            ),
            false => format!(r#", Setting("Password", "{password}")"#),
        });
        format!(
            r#"file = StarDesktop.loadComponentFromURL("{url}/{index}", "_blank", 0, Array(Setting("Hidden", True)))
            file.storeToURL("{url}/{index}.saved", Array(Setting("FilterName", "{}"){password}))
            "#,
            file.filter
        )
    });
    let makers = each([("Setting", "PropertyValue"), ("Named", "NamedValue")], |(function, kind)| {
        format!(
            "Function {function}(name, value)
                Dim pair As New com.sun.star.beans.{kind}
                pair.Name = name
                pair.Value = value
                {function} = pair
            End Function\n"
        )
    });
    let module = format!(
        r#"<s:module xmlns:s="http://openoffice.org/2000/script" s:name="Files" s:language="StarBasic">
        {makers}
        Sub Save
            On Error Resume Next
            {calls}
            StarDesktop.terminate()
        End Sub
        </s:module>"#
    );
    let namespace = r#"xmlns:l="http://openoffice.org/2000/library""#;
    let settings = r#"<oor:items xmlns:oor="http://openoffice.org/2001/registry"><item oor:path="/org.openoffice.Setup/Office">
        <prop oor:name="ooSetupInstCompleted"><value>true</value></prop></item></oor:items>"#;
    let profile = folder.path().join("user");
    fs::create_dir_all(profile.join("basic/Standard")).unwrap();
    for (name, content) in [
        ("registrymodifications.xcu", settings.to_owned()),
        ("basic/script.xlc", format!(r#"<l:libraries {namespace}><l:library l:name="Standard"/></l:libraries>"#)),
        (
            "basic/Standard/script.xlb",
            format!(r#"<l:library {namespace} l:name="Standard"><l:element l:name="Files"/></l:library>"#),
        ),
        ("basic/Standard/Files.xba", module),
    ] {
        fs::write(profile.join(name), content).unwrap();
    }
    let mut office = Command::new("soffice");
    office.args(["--headless", &format!("-env:UserInstallation={url}"), "macro:///Standard.Files.Save"]);
    let mut office = KillOnDrop(office.stderr(Stdio::null()).spawn().expect("LibreOffice is not installed"));
    eventually("LibreOffice has saved the files", || office.0.try_wait().unwrap());
    std::array::from_fn(|index| fs::read(folder.path().join(format!("{index}.saved"))).expect(files[index].filter))
}
