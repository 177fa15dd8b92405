// Everything that varies arrives as JSON strings, which Typst prints and never interprets.
#let data = json(bytes(sys.inputs.content))
#let words = data.words

#let ink = rgb("#1f3a5f")
#let faint = luma(100)
#let drawn = rgb("#d6009c")
#let rule = 0.4pt + luma(200)
#let tones = (
  flagged: rgb("#b34700"),
  inconclusive: rgb("#8a6a00"),
  no_indication: rgb("#35608f"),
  not_assessed: luma(105),
)
#let fonts = ("Libertinus Serif", "DejaVu Sans", "Noto Sans CJK JP")
#let current-exhibit = state("exhibit", none)

#set document(title: ("Face forgery examination " + data.case_number).trim())
#set text(font: fonts, size: 10.5pt, lang: "en", region: "gb", hyphenate: false, ligatures: false)
#set par(leading: 0.58em, spacing: 0.9em)
#set page(
  paper: if data.paper == "letter" { "us-letter" } else { "a4" },
  margin: (x: 20mm, top: 20mm, bottom: 22mm),
  // Every page names its exhibits. The first one here may have begun on an earlier page.
  header: context {
    let begun = ()
    for mark in query(selector(<exhibit>).after(here())) {
      if mark.location().page() != here().page() { break }
      begun.push(mark)
    }
    let carried = current-exhibit.get()
    let at-top = begun != () and begun.first().location().position().y < 26mm
    let named = (if carried != none and not at-top { (carried,) }) + begun.map(mark => mark.value)
    let continued = if named.len() > begun.len() { " (continued)" } else { "" }
    let line = if named.len() > 2 {
      "Exhibits " + named.enumerate().map(((n, each)) => str(each.number) + if n == 0 { continued }).join(", ")
    } else {
      named.enumerate().map(((n, each)) => each.title + if n == 0 { continued }).join(" · ")
    }
    if named != () { box(height: 1.2em, clip: true, inset: (top: 2pt), text(8.5pt, fill: faint, line)) }
  },
  footer: context {
    set text(8.5pt, fill: faint)
    line(length: 100%, stroke: rule)
    v(-4pt)
    grid(
      columns: (1fr, auto),
      column-gutter: 1em,
      box(height: 1.2em, clip: true, inset: (top: 2pt), ("Face forgery examination", data.case_number).filter(part => part != "").join(" · ")),
      pad(top: 2pt)[Page #counter(page).display() of #counter(page).final().first()],
    )
  },
)
#show heading: set text(fill: ink)
#show heading.where(level: 1): set text(15pt)
#show heading.where(level: 1): set block(above: 1.5em, below: 0.8em)
#show heading.where(level: 2): set text(11.5pt)
#show heading.where(level: 2): set block(above: 1.4em, below: 0.7em)
#set table(stroke: (_, _) => (bottom: rule), inset: (x: 4pt, y: 4.2pt), align: start + top)
#set image(scaling: "pixelated")

// A long name with no spaces would otherwise run off the page. Boxes are laid out from left to right whatever they
// hold, so a name with right-to-left letters gets zero-width spaces instead, which would spoil copying any other.
#show regex("[^\s\u{200B}]{44,}"): word => if word.text.match(regex("^[0-9a-f]{64}$")) != none { word } else {
  if word.text.contains(regex("[\u{0590}-\u{08FF}\u{FB1D}-\u{FDFF}\u{FE70}-\u{FEFC}]")) {
    word.text.matches(regex("([^_./-]\\p{M}*){1,14}[_./-]?|[_./-]")).map(piece => piece.text).join("\u{200B}")
  } else {
    word.text.clusters().chunks(11).map(chunk => box(chunk.join())).join()
  }
}

#let hash(value) = text(font: "DejaVu Sans Mono", 7.6pt, value)
#let small(body) = text(8.8pt, fill: faint, body)
#let given(value) = if value == "" { text(fill: faint, style: "italic")[not stated] } else { value }
#let outcome(verdict, key: "brief") = text(fill: tones.at(verdict.kind), weight: "bold", verdict.at(key))
// In a narrow column, even a name of twenty letters needs somewhere to break.
#let narrow(body) = {
  show regex("[!-~]{22,}"): word => word.text.clusters().chunks(7).map(chunk => box(chunk.join())).join()
  body
}
#let pairs(rows) = {
  set text(9.6pt)
  table(columns: (33mm, 1fr), ..rows.map(((name, value)) => (text(fill: faint, name), value)).flatten())
}
#let listing(columns, header, rows, size: 9.2pt) = {
  set text(size)
  table(
    columns: columns,
    fill: (_, row) => if row == 0 { luma(242) },
    table.header(..header.map(name => text(weight: "bold", name))),
    ..rows.flatten().map(cell => table.cell(breakable: type(cell) == str and cell.len() > 600, cell)),
  )
}

// Where a score lies between the two thresholds.
#let gauge(value, limits) = box(width: 50mm, height: 7mm, {
  let band(from, to, kind) = place(dx: from * 100%, dy: 1.6mm, rect(width: (to - from) * 100%, height: 2mm, fill: tones.at(kind).lighten(55%)))
  band(0, limits.lower, "no_indication")
  band(limits.lower, limits.upper, "inconclusive")
  band(limits.upper, 1, "flagged")
  place(dx: value * 100% - 0.35mm, dy: 0.6mm, rect(width: 0.7mm, height: 4mm, fill: black))
  place(bottom + left, text(7pt, fill: faint)[0])
  place(bottom + right, text(7pt, fill: faint)[1])
})

#let legend(name, caption, low, high) = {
  set text(7.8pt, fill: faint)
  [#caption: #low #box(image("figures/legend-" + name + ".png", width: 13mm, height: 1.8mm, fit: "stretch")) #high]
}

#let key-frame(frame) = block(breakable: false, above: 0.9em, {
  let titles = (untouched: "Untouched", grad-cam: "Grad-CAM", combined: "Wavelet detail", texture: "Fine texture", averaged: "Fine texture, averaged")
  text(9.2pt, frame.caption)
  v(-4pt)
  grid(
    columns: (1fr,) * 5,
    column-gutter: 1.4mm,
    ..frame.pictures.map(name => stack(
      spacing: 1.3mm,
      image(frame.stem + "-" + name + ".png", width: 100%, height: 30mm, fit: "contain", alt: titles.at(name)),
      align(center, text(7.8pt, fill: faint, titles.at(name))),
    )),
  )
  if frame.pictures.len() > 1 {
    v(-4pt)
    legend("grad-cam", words.grad_cam, "none", "strong")
    h(1fr)
    legend("wavelet", words.wavelet + " (Haar wavelet)", "none", "much")
  }
})

#let whole-frame(frame, width, height, size: 7.5pt) = box(width: width, height: height, clip: true, {
  image(frame.image, width: 100%, height: 100%, fit: "stretch", scaling: auto, alt: frame.caption)
  for face in frame.boxes {
    let (x, y, across, down) = face.box
    let tone = tones.at(face.kind)
    place(top + left, dx: x * width, dy: y * height, rect(width: across * width, height: down * height, stroke: size / 8 + tone))
    place(top + left, dx: calc.min(x * width, width - 4 * size), dy: calc.max(0mm, y * height - 1.2 * size), box(fill: tone, inset: size / 5, text(size, fill: white, weight: "bold", face.name)))
  }
  for stroke in (2.4pt + white, 1.3pt + drawn) {
    for (x1, y1, x2, y2) in frame.strokes {
      place(top + left, line(start: (x1 * width, y1 * height), end: (x2 * width, y2 * height), stroke: (paint: stroke.paint, thickness: stroke.thickness, cap: "round")))
    }
  }
})

#let whole-frames(whole) = {
  // Three abreast for upright pictures, two for wide ones.
  let width = calc.min(83mm, 47mm * whole.aspect)
  if whole.frames != () {
    block(above: 1em, grid(
      columns: (calc.max(width, 40mm),) * calc.floor(173mm / (calc.max(width, 40mm) + 3mm)),
      gutter: 3mm,
      ..whole.frames.map(frame => block(breakable: false, {
        whole-frame(frame, width, width / whole.aspect)
        block(above: 1.3mm, text(7.8pt, fill: faint, narrow(frame.caption)))
      })),
    ))
  }
  if whole.remarks != () { small(whole.remarks.join(" ")) }
}

#let unscored-faces(faces) = if faces != () {
  block(above: 1.2em, grid(columns: (1fr, 1fr), gutter: 3mm, ..faces.map(face => block(breakable: false, grid(
    columns: (12mm, 1fr),
    column-gutter: 2mm,
    if face.frames != () { image(face.frames.first().stem + "-untouched.png", width: 12mm, height: 12mm, fit: "contain", alt: face.name) },
    text(8.8pt)[*#face.name* · #outcome(face.verdict) \ #text(7.8pt, fill: faint, face.lines.join(" "))],
  )))))
}

#let face-section(face) = {
  block(breakable: false, sticky: true, above: 1.4em, {
    grid(
      columns: (1fr, auto),
      column-gutter: 1em,
      align: bottom,
      heading(level: 2, outlined: false, face.name),
      [#outcome(face.verdict) #if face.verdict.value != none [· detector score #face.verdict.score]],
    )
    v(-5pt)
    line(length: 100%, stroke: rule)
    v(-4pt)
    text(9.6pt, face.lines.join(" "))
    if face.timeline != none {
      block(above: 0.7em, below: 0.4em, image(face.timeline, width: 100%, scaling: auto, alt: "Scores over time"))
      text(7.8pt, fill: faint)[Detector score of each sampled frame. Dashed line: review threshold. Yellow band: inconclusive. Orange: flagged stretch. × not assessed. ▼ bookmark.]
    }
  })
  if face.stretches != () {
    listing((1fr, 1fr, 1fr, 2fr, auto), ("Flagged from", "To", "Frames", "Time covered", "Weighted score"), face.stretches)
    block(above: 0.5em, text(7.8pt, fill: faint, words.stretch_note))
  }
  face.frames.map(key-frame).join()
}

#let comparison-section(comparison) = {
  block(breakable: false, sticky: true, above: 1.4em, {
    heading(level: 2, outlined: false, comparison.title)
    text(9.6pt)[*#comparison.headline.* #comparison.lines.join(" ")]
    block(above: 0.6em, small[The reference’s SHA-256 is #hash(comparison.sha256)])
  })
  if comparison.rows != () {
    listing((auto, auto, 1fr, auto, auto), comparison.columns, comparison.rows)
    block(above: 0.5em, text(7.8pt, fill: faint, comparison.note))
  }
  for frame in comparison.frames {
    block(breakable: false, above: 0.9em, {
      text(9.2pt, frame.caption)
      v(-4pt)
      let titles = (questioned: "This exhibit", reference: "The reference, aligned to it", difference: "Difference")
      grid(columns: (1fr,) * 3, column-gutter: 1.4mm, ..titles.pairs().map(((name, title)) => stack(
        spacing: 1.3mm,
        image(frame.stem + "-" + name + ".png", width: 100%, height: 38mm, fit: "contain", scaling: auto, alt: title),
        align(center, text(7.8pt, fill: faint, title)),
      )))
      v(-4pt)
      align(right, legend("grad-cam", words.difference, "none", "strong"))
    })
  }
}

#let title-of(exhibit) = "Exhibit " + str(exhibit.number) + (if exhibit.reference != "" { " (" + exhibit.reference + ")" }) + ": " + exhibit.name
#let mark(exhibit) = {
  let named = (number: exhibit.number, title: title-of(exhibit))
  [#metadata(named) <exhibit>]
  [#metadata(none) #label("exhibit-" + str(exhibit.number))]
  current-exhibit.update(if exhibit.brief { none } else { named })
}
#let sentences(..texts) = texts.pos().flatten().filter(each => each != "").join(" ")
#let labels-of(exhibit) = if exhibit.labels == () { "" } else { "The examiner’s tags: " + exhibit.labels.join(", ") + "." }

#let exhibit-entry(exhibit) = block(breakable: false, width: 100%, spacing: 0pt, inset: (y: 4pt), stroke: (bottom: rule), {
  mark(exhibit)
  let whole = exhibit.whole
  grid(
    columns: (28mm, 1fr),
    column-gutter: 3mm,
    if whole != none and whole.frames != () {
      let width = calc.min(28mm, 17mm * whole.aspect)
      align(center, whole-frame(whole.frames.first(), width, width / whole.aspect, size: 4.5pt))
    },
    {
      set par(leading: 0.42em, spacing: 0.5em)
      set text(8.3pt)
      grid(
        columns: (1fr, auto),
        column-gutter: 3mm,
        text(9.4pt, fill: ink, weight: "bold", title-of(exhibit)),
        text(9.4pt)[#outcome(exhibit.verdict) #if exhibit.verdict.value != none [· detector score #exhibit.verdict.score]],
      )
      let said = sentences(if exhibit.analysed { "" } else { exhibit.meaning }, exhibit.kinds, exhibit.remarks, exhibit.lineage, labels-of(exhibit))
      (hash(exhibit.sha256), ..exhibit.lines, said).filter(each => each != none).join(linebreak())
    },
  )
})

#let exhibit-section(exhibit) = {
  block(breakable: false, sticky: true, above: 2.2em, below: 0.8em, {
    mark(exhibit)
    heading(title-of(exhibit))
  })
  let tone = tones.at(exhibit.verdict.kind)
  block(breakable: false, sticky: true, width: 100%, inset: 9pt, fill: tone.lighten(94%), stroke: (left: 2.5pt + tone), grid(
    columns: (1fr, auto),
    column-gutter: 7mm,
    [#text(12pt, outcome(exhibit.verdict, key: "text")) \ #text(9.6pt, sentences(exhibit.meaning, exhibit.kinds, exhibit.remarks, exhibit.lineage, labels-of(exhibit)))],
    if exhibit.verdict.value != none {
      stack(spacing: 1.6mm, [Detector score *#exhibit.verdict.score*], gauge(exhibit.verdict.value, exhibit.limits))
    },
  ))
  pairs((("SHA-256", hash(exhibit.sha256)), ..exhibit.facts))
  if exhibit.findings != () {
    heading(level: 2, outlined: false)[Findings]
    listing((2fr, 1fr), ("Finding", "Where"), exhibit.findings)
  }
  exhibit.comparisons.map(comparison-section).join()
  if exhibit.part_list != () {
    heading(level: 2, outlined: false)[The parts of this file]
    block(sticky: true, small[Each was examined by itself. The file takes the highest outcome.])
    listing((auto, 1fr, 2fr, auto), ("Part", "What it is", "Outcome", "Score"), exhibit.part_list)
  }
  for part in exhibit.parts {
    if part.title != none {
      block(breakable: false, sticky: part.faces != (), above: 1.4em, {
        heading(level: 2, outlined: false, part.title)
        pairs(part.facts)
      })
    }
    whole-frames(part.whole)
    part.faces.filter(face => face.scored).map(face-section).join()
    unscored-faces(part.faces.filter(face => not face.scored))
  }
  if exhibit.clips != () {
    heading(level: 2, outlined: false)[Illustrations]
    block(sticky: true, small(words.illustrations))
    listing((1fr, 1fr), ("File", "Shows"), exhibit.clips)
  }
  for lanes in exhibit.lanes {
    block(breakable: false, above: 1.4em, {
      heading(level: 2, outlined: false)[The file over time#if lanes.title != "" [: #lanes.title]]
      image(lanes.image, width: 100%, scaling: auto, alt: lanes.caption)
      v(-6pt)
      text(7.8pt, fill: faint, lanes.caption)
    })
  }
  if exhibit.tags != none {
    heading(level: 2, outlined: false)[What the file states of itself]
    block(sticky: true, small(exhibit.tags.note))
    set text(7.8pt)
    table(
      columns: (1fr,) * 4,
      inset: (x: 3pt, y: 2.6pt),
      ..exhibit.tags.rows.map(((name, value)) => (text(fill: faint, name), value).map(narrow)).flatten(),
    )
  }
  if exhibit.notes != () {
    heading(level: 2, outlined: false)[The examiner’s bookmarks, notes, tags and corrections]
    listing((auto, auto, 1fr), ("Made", "Kind", "Text"), exhibit.notes)
  }
  if exhibit.runs != () {
    heading(level: 2, outlined: false)[Every run on this exhibit]
    block(sticky: true, small[The outcome above is from run #exhibit.reported_run. Outcomes here are before any correction.])
    listing((auto, auto, 1fr, 0.7fr, auto, 1.2fr), ("Run", "Finished", "Model", "Frames", "Score", "Outcome"), exhibit.runs, size: 8.8pt)
  }
}

#let at-page(target) = link(target, context [page #counter(page).at(target).first()])
#let groups = data.groups.enumerate(start: 1)
#let group-of = (:)
#for (number, group) in groups { for member in group.numbers { group-of.insert(member, number) } }
#let some(numbers) = numbers.slice(0, calc.min(12, numbers.len())).map(str).join(", ") + if numbers.len() > 12 { " and " + str(numbers.len() - 12) + " more" }

#let overview(exhibits) = listing(
  (auto, 1fr, 1.7fr, auto, auto, auto),
  ("Exhibit", "File", "Outcome and findings", "Score", "Copy group", "Page"),
  exhibits.map(exhibit => {
    let target = label("exhibit-" + str(exhibit.number))
    let said = sentences(if exhibit.analysed { "" } else { exhibit.meaning }, exhibit.kinds, exhibit.remarks)
    (
      str(exhibit.number),
      [#narrow(exhibit.name) #if exhibit.reference != "" [\ #small(narrow(exhibit.reference))] #if exhibit.repeated_as != () [\ #small[Identical: exhibit#if exhibit.repeated_as.len() > 1 [s] #some(exhibit.repeated_as)]]],
      [#outcome(exhibit.verdict) #if said != none [\ #small(said)]],
      exhibit.verdict.score,
      str(group-of.at(str(exhibit.number), default: "–")),
      link(target, context counter(page).at(target).first()),
    )
  }),
  size: 9.6pt,
)

// ---- The first page

#grid(
  columns: (1fr, auto),
  column-gutter: 8mm,
  align: bottom,
  [#if data.laboratory != "" [#text(11pt, fill: faint, data.laboratory) #v(-6pt)] #text(23pt, fill: ink, weight: "bold")[Face forgery examination]],
  if data.logo != none { image(data.logo, width: 40mm, height: 17mm, fit: "contain", scaling: auto, alt: "Laboratory logo") },
)
#v(2pt)
#line(length: 100%, stroke: 1.2pt + ink)
#v(-8pt)
#pairs((
  ("Laboratory", given(data.laboratory)),
  ("Case number", given(data.case_number)),
  ("Examiner", given(data.examiner)),
  ("Requested by", given(data.requester)),
  ("Scope", given(data.scope)),
  ("Date", data.date),
))

= Summary

#words.what_was_done

*#data.summary* #data.left_out
#if data.unread != () [#data.unread.len() more could not be added to the case.]
#if data.others != none { data.others.count }

#let detailed = data.exhibits.filter(exhibit => not exhibit.brief)
#let entries = data.exhibits.filter(exhibit => exhibit.brief)
#let listed = detailed.filter(exhibit => exhibit.same_as == none)
#if listed != () { overview(listed) }
#if entries != () [#if listed != () [The other #entries.len()] else [They] have short entries, from #at-page(<entries>).]
#if groups != () [
  Groups of copies:
  #groups.slice(0, calc.min(8, groups.len())).map(((number, group)) => [*#number*, #group.title (exhibits #some(group.numbers))]).join[; ].
  #if groups.len() > 8 [All #groups.len()] else [The details] are on #at-page(<copies>).
]

#heading(level: 2, outlined: false)[What the outcomes mean]
#{
  set text(9.6pt)
  table(columns: (auto, 1fr), ..data.meanings.map(((kind, name, meaning)) => (text(fill: tones.at(kind), weight: "bold", name), meaning)).flatten())
}

#small[How often the detector errs is on #at-page(<method>), innocent explanations on #at-page(<limits>), and the examiner’s opinion on #at-page(<opinion>).]

#if data.unread != () [
  == Files that could not be added to the case
  #listing((1fr, 1fr), ("File", "Cause"), data.unread)
]

// A summary that fits one page keeps it to itself. Asking where it ends would keep the page headers from settling.
#if listed.len() + data.unread.len() <= 5 { pagebreak(weak: true) }
#detailed.map(exhibit-section).join()
#current-exhibit.update(none)

#if entries != () [
  = #if detailed == () [The exhibits] else [The other exhibits] <entries>
  #block(sticky: true, below: 0.6em, small(words.in_brief))
  #entries.map(exhibit-entry).join()
]

#if data.groups != () [
  = Copies among the exhibits <copies>
  #words.copies
  #for (number, group) in groups [
    #heading(level: 2, outlined: false)[Group #number: #group.title]
    #listing((auto, 1fr, auto, 1fr), ("Exhibit", "File", "Bytes", "Note"), group.rows)
  ]
]

= Method and measured errors <method>

#if data.models == () [No exhibit was analysed, so no model was used.]
#for model in data.models [
  == Model: #model.name
  #for paragraph in model.method { par(paragraph) }
  #if model.validation == () [*No error counts have been measured for this model.*] else {
    listing((1.5fr, auto, auto, 1fr, 1fr, 1fr, auto), words.validation_columns, model.validation, size: 8.2pt)
    small(words.validation_note + " These counts belong to this model file alone.")
  }
  #pairs((("SHA-256", hash(model.sha256)), ..model.facts))
  #if model.blind_spots != () [
    #block(sticky: true)[*Known blind spots*]
    #list(..model.blind_spots)
  ]
  #if model.adapted_on != () [The appendix lists the files that it was adapted on.]
]

#if data.models != () [
  == How the numbers follow from the data
  #words.numbers
]

= Limits and innocent explanations <limits>

#for (point, explanation) in words.limits { par[*#point* #explanation] }

= Checking this report

#words.checking

#pairs((
  ("Audit log", [#data.audit.entries entries before this export. The hash of the last is \ #hash(data.audit.hash)]),
  ("results.json", hash(data.results_sha256)),
  ("Written by", "Seamlight " + data.version),
))

#block(breakable: data.opinion.len() > 1500, above: 2.2em)[
  = The examiner’s opinion <opinion>

  #if data.opinion != "" { par(data.opinion) } else {
    small[Seamlight does not write this part.]
    for _ in range(5) { block(above: 8mm, line(length: 100%, stroke: rule)) }
  }

  #block(breakable: false, above: 14mm, grid(
    columns: (2fr, 2fr, 1fr),
    column-gutter: 8mm,
    row-gutter: 2mm,
    align: bottom,
    data.examiner, [], [],
    ..("Name", "Signature", "Date").map(name => stack(spacing: 1.6mm, line(length: 100%, stroke: 0.5pt), small(name))),
  ))
]

#if data.others != none [
  = Appendix: other files
  #data.others.count #data.others.note
  #listing((1fr, auto, auto), ("File", "Bytes", "Kind"), data.others.rows, size: 8.8pt)
]

#for model in data.models.filter(model => model.adapted_on != ()) [
  = Appendix: the files that #model.name was adapted on
  #listing((1fr, auto), ("File", "SHA-256"), model.adapted_on.map(((name, digest)) => (name, hash(digest))))
]
