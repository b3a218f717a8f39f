statements:
  path: statements.csv
  format: table
  text: text
  id: id
  label: label
  split: ""
  group: ""
  speaker: speaker
  domain: domain
  date: date
  labels: {fake: fake, real: real}
  day_first: true
  encoding: utf-8
  positive: fake
  url: http://localhost/statements.csv
  rows: 200
  terms: Model-written fiction.
  optional: false
articles: {path: articles.csv, text: [title, body]}
topics: {path: statements.csv, label: domain, domain: "", date: "", labels: {}}
