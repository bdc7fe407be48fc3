//! The extension's popup, worked as a person would work it. There is no other way in.

use anyhow::{Result, bail};
use serde_json::json;
use tablatch_protocol::EXTENSION_ID;

use crate::{Pipe, Tab};

impl Pipe {
    /// Opens one of the extension's files, such as `popup.html?page=rules`, in a tab.
    pub fn open_extension(&self, file: &str, background: bool) -> Result<Tab> {
        let tab = self.open(&format!("chrome-extension://{EXTENSION_ID}/{file}"), background)?;
        // Until the browser has loaded the extension, its pages are error pages.
        if tab.wait_for("location.protocol != 'about:' && document.readyState == 'complete' && location.protocol")?
            != "chrome-extension:"
        {
            tab.close()?;
            bail!("the browser has not loaded the extension");
        }
        Ok(tab)
    }

    /// Merges rules, given in the export format, through the popup's import form.
    pub fn import_rules(&self, rules: &str) -> Result<()> {
        let tab = self.open_extension("popup.html?page=rules", true)?;
        let outcome = tab.import(rules);
        tab.close().and(outcome)
    }
}

impl Tab {
    fn import(&self, rules: &str) -> Result<()> {
        let refusal = "document.querySelector('#import-error')?.textContent.trim()";
        let wait_for = |selector: &str| match self
            .wait_for(&format!("{refusal} || !!document.querySelector('{selector}')"))?
            .as_str()
        {
            Some(refusal) => bail!("the rules were refused: {refusal}"),
            None => Ok(()),
        };
        wait_for("#import-text")?;
        self.eval(&format!(
            "{{ const field = document.querySelector('#import-text');
               field.value = {};
               field.dispatchEvent(new Event('input', {{ bubbles: true }})); }}",
            json!(rules)
        ))?;
        wait_for("#import-apply:enabled")?;
        self.eval("document.querySelector('#import-apply').click()")?;
        wait_for("#import-done")
    }
}
