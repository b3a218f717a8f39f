# The papers' seven corpora, under --data. The presets read this file.
liar:
  format: liar
  path: liar
  url: https://www.cs.ucsb.edu/~william/data/liar_dataset.zip
  rows: 12836
  terms: LIAR (Wang 2017) is for research only, and its texts belong to their publishers.
  optional: true
covid:
  format: covid
  path: covid
  url:
    - https://github.com/diptamath/covid_fake_news/raw/HEAD/data/Constraint_Train.csv
    - https://github.com/diptamath/covid_fake_news/raw/HEAD/data/Constraint_Val.csv
    - https://github.com/diptamath/covid_fake_news/raw/HEAD/data/english_test_with_labels.csv
  rows: 10700
  terms: COVID-19 Fake News (Patwa et al. 2021) is for research only, and its texts belong to their authors.
  optional: true
fakenewsamt:
  format: fakenewsamt
  path: fakeNewsDatasets
  url: https://web.eecs.umich.edu/~mihalcea/downloads/fakeNewsDatasets.zip
  rows: 480
  terms: FakeNewsAMT (Pérez-Rosas et al. 2018) is for research only, and its texts belong to their publishers.
  optional: true
celeb:
  format: celeb
  path: fakeNewsDatasets
  url: https://web.eecs.umich.edu/~mihalcea/downloads/fakeNewsDatasets.zip
  rows: 500
  terms: Celeb (Pérez-Rosas et al. 2018) is for research only, and its texts belong to their publishers.
  optional: true
pheme:
  format: pheme
  path: pheme
  terms: >-
    PHEME (Kochkina et al. 2018) is for research only. Unpack PHEME_veracity.tar.bz2 into pheme/, from
    https://figshare.com/articles/dataset/PHEME_dataset_for_Rumour_Detection_and_Veracity_Classification/6392078
  optional: true
gossipcop:
  format: gossipcop
  path: fakenewsnet_dataset.tar.xz
  terms: &fakenewsnet >-
    FakeNewsNet (Shu et al. 2018) is for research only. Crawl it with
    https://github.com/KaiDMML/FakeNewsNet, then run
    `tar cJf fakenewsnet_dataset.tar.xz fakenewsnet_dataset`.
  optional: true
politifact:
  format: politifact
  path: fakenewsnet_dataset.tar.xz
  terms: *fakenewsnet
  optional: true
