//! `click` and `hover`.

use futures::{
    FutureExt,
    future::{join, join_all},
};
use tablatch_input::{ALT, CONTROL, META, Mouse, MouseButton, SHIFT, Stroke};
use tablatch_protocol::{
    Code, Error, Level, Reply,
    commands::{Click, Hover},
    values::{Button, Modifier},
};

use super::{
    action::Action,
    aim::{self, Aim, PATIENCE_MS, Purpose, RETRY_MS},
    field::Field,
    hands::{self, Fault},
};
use crate::{
    Result,
    gate::Permit,
    time,
    view::{self, Element},
};

const LEFT: Mouse = Mouse { at: tablatch_input::Point { x: 0.0, y: 0.0 }, button: MouseButton::Left, modifiers: 0 };

pub async fn click(permit: &Permit, Click { target, button, count, modifiers, checked, .. }: Click) -> Result<Reply> {
    let count = count.unwrap_or(1);
    if !(1..=3).contains(&count) {
        return Err(Error::new(Code::BadRequest, "count must be 1, 2 or 3"));
    }
    let (button, verb) = match (button, count) {
        (Some(Button::Right), _) => (MouseButton::Right, "right-clicked"),
        (Some(Button::Middle), _) => (MouseButton::Middle, "middle-clicked"),
        (_, 2) => (MouseButton::Left, "double-clicked"),
        (_, 3) => (MouseButton::Left, "triple-clicked"),
        _ => (MouseButton::Left, "clicked"),
    };
    let modifiers = modifiers.iter().fold(0, |all, one| {
        all | match one {
            Modifier::Alt => ALT,
            Modifier::Control => CONTROL,
            Modifier::Meta => META,
            Modifier::Shift => SHIFT,
        }
    });
    let action = Action::new(permit);
    let work = async {
        if let Some(checked) = checked {
            let element = view::resolve(permit, &target, Level::Act).await?;
            let name = aim::name(&element, &target);
            return action.set_checked(&element, &Field::of(&element).await?, &name, checked).await;
        }
        let (element, aim) = action.locate(&target, Purpose::Click(count)).await?;
        if element.tag == "select" {
            action.note("the browser draws this list outside the page: use select");
        }
        let done = format!("{verb} {}", aim::name(&element, &target));
        action.attempts(done.clone());
        action.click_with(&element, Mouse { button, modifiers, ..LEFT }, count, aim).await?;
        Ok(done)
    };
    action.run(work.boxed_local()).await
}

pub async fn hover(permit: &Permit, Hover { target, .. }: Hover) -> Result<Reply> {
    let action = Action::new(permit);
    let work = async {
        let element = view::resolve(permit, &target, Level::Act).await?;
        let aim = action.approach(&element, Purpose::Point).await?;
        // Some libraries believe in a pointer only once it has moved over the element.
        let nearby = tablatch_input::Point { x: aim.at.x + 0.25, ..aim.at };
        let strokes = [nearby, aim.at].map(|at| Stroke::Move(Mouse { at, ..Mouse::default() }));
        action.commit()?;
        for stroke in strokes {
            action.send(&element.permit, &[stroke], aim.shift).await?;
        }
        Ok(format!("hovering over {}", aim::name(&element, &target)))
    };
    action.run(work.boxed_local()).await
}

impl Action {
    /// Clicks, and waits for the page.
    pub(super) async fn click(&self, element: &Element) -> Result<()> {
        self.click_with(element, LEFT, 1, None).await
    }

    async fn click_with(&self, element: &Element, mut mouse: Mouse, count: u8, mut ready: Option<Aim>) -> Result<()> {
        let end = time::now() + self.affordable(2 * PATIENCE_MS);
        loop {
            let aim = match ready.take() {
                Some(aim) => aim,
                None => self.approach(element, Purpose::Click(count)).await?,
            };
            if mouse.button == MouseButton::Middle && element.permit.level() < Level::Full {
                mouse = in_place_of_middle(element, aim.link).await?;
                element.permit.verify().await?;
            }
            self.commit()?;
            self.send(&element.permit, &Mouse { at: aim.at, ..mouse }.clicks(count), aim.shift).await?;

            let (verdicts, settled) = join(join_all(aim::documents(element).map(hands::verdict)), self.settle()).await;
            let verdicts = verdicts.into_iter().collect::<Result<Vec<_>>>()?;
            settled?;
            let Some(Some(own)) = verdicts.first() else {
                self.note("the page was gone before it could confirm the click");
                return Ok(());
            };
            let label = element.label();
            match (own.landed, own.fault) {
                (0, _) if verdicts.iter().flatten().all(|verdict| verdict.fault.is_none()) => {
                    return Err(Action::unconfirmed("the click"));
                }
                // The guard kept all of it from the page, so another try is not a second click.
                (0, _) if time::now() < end => time::sleep(RETRY_MS).await,
                (0, _) => {
                    return Err(Error::new(
                        Code::Covered,
                        format!("{label} keeps moving from under the pointer; nothing was clicked"),
                    ));
                }
                (_, Some(Fault::Stale)) => {
                    return Err(Error::new(
                        Code::StaleRef,
                        format!("{label} changed while the button was down, so the click was not finished"),
                    )
                    .hint("take a new snapshot"));
                }
                (landed, _) if landed < u32::from(count) => {
                    self.note("the element moved away, so it took fewer clicks than were asked for");
                    return Ok(());
                }
                _ => return Ok(()),
            }
        }
    }

    /// Clicks a checkbox, radio button or switch unless it is in that state already.
    pub(super) async fn set_checked(
        &self,
        element: &Element,
        field: &Field,
        name: &str,
        wanted: bool,
    ) -> Result<String> {
        let state = if wanted { "checked" } else { "unchecked" };
        let Some(checked) = field.checked else {
            return Err(Error::new(
                Code::BadRequest,
                format!("{} is not a checkbox, radio button or switch", element.label()),
            ));
        };
        if checked == wanted && !field.mixed {
            return Ok(format!("{name} was already {state}"));
        }
        if !wanted && element.role == "radio" {
            return Err(
                Error::new(Code::ValueRejected, format!("{name} is a radio button")).hint("check another in its group")
            );
        }
        self.attempts(format!("clicked {name}"));
        // From the mixed state, the first click may lead either way.
        for _ in 0..=u8::from(field.mixed) {
            self.click(element).await?;
            match Field::after(element).await? {
                Some(now) if now.checked != Some(wanted) || now.mixed => {}
                Some(_) => return Ok(format!("{state} {name}")),
                None => return Ok(format!("clicked {name}, which then left the page")),
            }
        }
        Err(Error::new(Code::ValueRejected, format!("{name} was clicked, and the page did not leave it {state}")))
    }
}

/// On Linux a middle click pastes the person's selection. On a link, another click does the same job.
async fn in_place_of_middle(element: &Element, is_link: bool) -> Result<Mouse> {
    if !is_link {
        return Err(Error::new(
            Code::Denied,
            "a middle click can paste from the person's clipboard, so off a link it needs full",
        ));
    }
    let modifiers = if Field::of(element).await?.mac { META } else { CONTROL };
    Ok(Mouse { modifiers, ..LEFT })
}
