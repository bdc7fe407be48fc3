//! `drag`, for pages that follow the pointer and for those that use the browser's drag and drop.

use std::{
    cell::{Cell, RefCell},
    rc::Rc,
};

use futures::FutureExt;
use serde_json::{Value, json};
use tablatch_input::{Mouse, MouseButton, Point, Stroke};
use tablatch_protocol::{Code, Error, Level, Reply, commands::Drag, values::DropPosition};

use super::{
    action::Action,
    aim::{self, Aim, Purpose},
    field::Field,
    hands,
    keyboard::all_frames_take_input,
};
use crate::{
    Result,
    chrome::Json,
    debugger::{self, Session},
    gate::Permit,
    signal::Finally,
    view::{self, Element},
};

/// Past the distance at which the browser and common libraries take a press for a drag.
const START_PX: f64 = 12.0;
const STEPS: u8 = 5;

fn distance(by: &str) -> Result<Point> {
    let number = |text: &str| serde_json::from_str::<f64>(text.trim().trim_start_matches('+')).ok();
    by.split_once(',')
        .and_then(|(x, y)| Some(Point { x: number(x)?, y: number(y)? }))
        .ok_or_else(|| Error::new(Code::BadRequest, "by must be two numbers of pixels, such as \"120,0\""))
}

/// Dragging moves selected text, out of a field or into it.
async fn refuse_secret(element: &Element) -> Result<()> {
    if element.permit.level() < Level::Full && Field::of(element).await?.secret {
        return Err(Error::new(
            Code::Denied,
            format!("{} is a secret field, so dragging from or to it needs full", element.label()),
        ));
    }
    Ok(())
}

/// What lies at a point on the way is judged like any other target.
async fn judge(permit: &Permit, Point { x, y }: Point) -> Result<()> {
    refuse_secret(&view::resolve(permit, &format!("{},{}", x as i64, y as i64), Level::Act).await?).await
}

pub async fn drag(permit: &Permit, Drag { target, to, position, by, .. }: Drag) -> Result<Reply> {
    let by = by.as_deref().map(distance).transpose()?;
    if to.is_some() == by.is_some() {
        return Err(Error::new(Code::BadRequest, "drag takes either to or by"));
    }
    let action = Action::new(permit);
    let work = async {
        let source = view::resolve(permit, &target, Level::Act).await?;
        let mut done = format!("dragged {}", aim::name(&source, &target));
        action.attempts(format!("was dragging {}", aim::name(&source, &target)));
        refuse_secret(&source).await?;
        let destination = match &to {
            Some(to) => {
                let element = view::resolve(permit, to, Level::Act).await?;
                refuse_secret(&element).await?;
                done = format!("{done} to {}", aim::name(&element, to));
                action.aim(&element, Purpose::Point).await?;
                Some(element)
            }
            None => None,
        };
        let start = action.aim(&source, Purpose::Click(1)).await?;
        let mut end = by.map(|by| Point { x: start.at.x + by.x, y: start.at.y + by.y });
        if let Some(end) = end {
            judge(permit, end).await?;
        }
        let is_open = all_frames_take_input(permit).await?;
        action.ready(&source.permit).await?;
        let hand = Hand::press(&action, &source, &start).await?;
        if let Some(element) = &destination {
            // Measured before the drag begins: from then on a list makes room, and a copy follows the pointer.
            end = Some(drop_point(&action.aim(element, Purpose::Point).await?, &start, position));
        }
        let end = end.unwrap_or(start.at);
        let lift = (START_PX / start.at.distance(end)).min(1.0);
        let mut shares = vec![lift / 2.0, lift];
        // The way may lead over a frame that must get no input.
        shares.extend(
            (1..STEPS).map(|step| lift + (1.0 - lift) * f64::from(step) / f64::from(STEPS)).filter(|_| is_open),
        );
        for share in shares.into_iter().chain([1.0 - lift / 8.0, 1.0, 1.0]) {
            let at = start.at.towards(end, share);
            if !is_open {
                judge(permit, at).await?;
            }
            hand.move_to(at).await?;
        }
        hand.release(end).await?;
        Ok(done)
    };
    action.run(work.boxed_local()).await
}

/// The middle of the target, or near one of its ends along the line of the drag.
fn drop_point(target: &Aim, source: &Aim, position: Option<DropPosition>) -> Point {
    let share = match position {
        Some(DropPosition::Before) => 0.15,
        Some(DropPosition::After) => 0.85,
        _ => return target.at,
    };
    let [left, top, width, height] = target.bounds;
    let is_in_row = (source.at.y - target.at.y).abs() < height / 2.0;
    match is_in_row {
        true => Point { x: left + width * share - target.shift.x, ..target.at },
        false => Point { y: top + height * share - target.shift.y, ..target.at },
    }
}

/// The pointer with its button down. If it is dropped, the drag is called off.
struct Hand<'a> {
    action: &'a Action,
    document: &'a Permit,
    shift: Point,
    session: Option<Session>,
    /// What the browser's own drag carries, once the page has begun one.
    carried: Rc<RefCell<Option<Value>>>,
    entered: Cell<bool>,
    is_down: Rc<Cell<bool>>,
    _tidy: Finally,
}

fn left(at: Point) -> Mouse {
    Mouse { at, button: MouseButton::Left, modifiers: 0 }
}

impl<'a> Hand<'a> {
    async fn press(action: &'a Action, source: &'a Element, aim: &Aim) -> Result<Self> {
        let (document, tab, at) = (&source.permit, source.permit.tab(), aim.at);
        let (carried, is_down) = (Rc::new(RefCell::new(None)), Rc::new(Cell::new(true)));
        let listener = debugger::listen({
            let carried = carried.clone();
            move |event| {
                if event.tab == tab && event.method == "Input.dragIntercepted" {
                    carried.replace(event.params.parse::<Value>().map(|mut params| params["data"].take()));
                }
            }
        });
        let still_down = is_down.clone();
        let tidy = Finally::new(move || {
            drop(listener);
            if still_down.get() {
                let release = Stroke::Release(left(at), 0);
                drop(debugger::configure(tab, None, "Input.cancelDragging", json!({})));
                drop(debugger::configure(tab, None, release.method(), release.params()));
            }
            drop(debugger::configure(tab, None, "Input.setInterceptDrags", json!({ "enabled": false })));
        });
        let session = document.debugger().await.ok();
        if let Some(session) = &session {
            // Otherwise the system takes the drag over, and waits for a real mouse.
            session.send::<Json>("Input.setInterceptDrags", json!({ "enabled": true })).await?;
        }
        let hand = Self {
            action,
            document,
            shift: aim.shift,
            session,
            carried,
            entered: Cell::new(false),
            is_down,
            _tidy: tidy,
        };
        action.send(document, &left(at).clicks(1)[..2], aim.shift).await?;
        for (parent, _) in &source.frames {
            hands::verdict(parent).await?;
        }
        match hands::verdict(document).await? {
            Some(verdict) if verdict.landed > 0 => Ok(hand),
            Some(verdict) if verdict.fault.is_some() => {
                Err(Error::new(Code::StaleRef, format!("{} moved or changed, so nothing was dragged", source.label()))
                    .hint("take a new snapshot"))
            }
            _ => Err(Action::unconfirmed("the press")),
        }
    }

    /// Sends one of the browser's drag events, if the page has begun such a drag.
    async fn carry(&self, kind: &str, at: Point) -> Result<bool> {
        let (Some(session), Some(data)) = (&self.session, self.carried.borrow().clone()) else {
            return Ok(false);
        };
        let kinds = [(!self.entered.replace(true)).then_some("dragEnter"), Some(kind)];
        for kind in kinds.into_iter().flatten() {
            session
                .send::<Json>("Input.dispatchDragEvent", json!({ "type": kind, "x": at.x, "y": at.y, "data": data }))
                .await?;
        }
        Ok(true)
    }

    async fn move_to(&self, at: Point) -> Result<()> {
        self.document.verify().await?;
        if !self.carry("dragOver", at).await? {
            self.action.send(self.document, &[Stroke::Move(left(at))], self.shift).await?;
        }
        // Lists make room with timers and transitions, and ignore the pointer meanwhile.
        self.action.settled.set(false);
        self.action.drawn(self.document).await?;
        self.action.settle().await
    }

    async fn release(self, at: Point) -> Result<()> {
        self.action.ready(self.document).await?;
        self.is_down.set(false);
        self.carry("drop", at).await?;
        self.action.send(self.document, &[Stroke::Release(left(at), 1)], self.shift).await
    }
}
