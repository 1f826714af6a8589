title: spacy-rst
description: >
  Train and score RST parsers. `train` is the quick recipe, and each shipped model has a workflow
  of its name. Change a variable with `spacy project run train . --vars.NAME=VALUE`;
  docs/training.md lists them.

vars:
  # The corpus goes to corpus/NAME, and the trained pipeline to training/NAME.
  name: en
  # Treebanks' folders. GUM is fetched if it is missing from assets/gum.
  gum: assets/gum
  gum_repo: https://github.com/amir-zeldes/gum
  gcdt: assets/gcdt
  rrg: assets/rrg
  rstdt: assets/rstdt
  treebank: ${vars.gum}
  # A folder of unlabelled texts, for the students.
  texts: assets/texts
  # How the treebank is read: see `spacy rst convert --help`.
  lang: en
  relations: none
  unattached: keep
  max_train: 0
  text: raw
  encoding: ""
  # What is trained. An empty value, or a width or epochs of 0, keeps what the config says.
  config: configs/default.cfg
  encoder: ""
  revision: ""
  layers: ""
  width: 0
  epochs: 0
  seed: 0
  start: ""
  gpu_id: -1
  # The experiments to run, with commas between their names. Empty means all.
  only: ""
  # Shorthands for the commands below.
  reading: >-
    --to spacy --overwrite --max-train ${vars.max_train} --text ${vars.text}
    --encoding '${vars.encoding}'
  fitting: >-
    --config '${vars.config}' --encoder '${vars.encoder}' --revision '${vars.revision}'
    --layers '${vars.layers}' --width ${vars.width} --epochs ${vars.epochs} --seed ${vars.seed}
    --start '${vars.start}' --gpu-id ${vars.gpu_id} --cache cache
  starting: >-
    --teacher training/teacher --cache cache/taught --seed ${vars.seed} --gpu-id ${vars.gpu_id}
  teaching: >-
    --teacher en-large --max-texts 1000 --cache cache/taught --seed ${vars.seed}
    --gpu-id ${vars.gpu_id}
  finishing: >-
    --constructions assets/constructions.txt --seed ${vars.seed} --gpu-id ${vars.gpu_id}
  scoring: >-
    --model 'training/${vars.name}' --gpu-id ${vars.gpu_id} --overwrite

directories: [assets, corpus, training]

assets:
  - dest: assets/gum
    description: The Georgetown University Multilayer Corpus, version 11.1
    git:
      repo: ${vars.gum_repo}
      branch: V11.1.0
      path: ""

workflows:
  train: [get-treebank, convert, fit, evaluate]
  train-best: [get-treebank, convert, fit-best, evaluate]
  en: [get-treebank, convert, fit-teacher, start-en, teach-en]
  en-fast: [get-treebank, convert, fit-teacher, teach-en-fast]
  en-tiny: [get-treebank, convert, fit-teacher, start-en-tiny, teach-en-tiny]
  en-large: [get-treebank, convert, fit-teacher, start-en, fit-en-large]
  xx: [train-xx, add-russian]
  experiments: [get-treebank, convert, compare]

commands:
  - name: get-treebank
    help: Fetch GUM, unless it is there or another treebank is named
    script:
      - python -m scripts.get_treebank '${vars.treebank}' '${vars.gum_repo}'

  - name: convert
    help: Convert the treebank into train, dev and test files
    script:
      - >-
        python -m spacy rst convert '${vars.treebank}' 'corpus/${vars.name}' ${vars.reading}
        --lang ${vars.lang} --relations '${vars.relations}' --unattached ${vars.unattached}

  - name: fit
    help: Train, and calibrate on dev. An earlier model is moved aside
    script:
      - >-
        python -m spacy rst train 'corpus/${vars.name}' 'training/${vars.name}' --no-score
        --lang ${vars.lang} ${vars.fitting}

  - name: fit-best
    help: The same, with adapters in the encoder and an ensemble of pointers
    script:
      - >-
        python -m spacy rst train 'corpus/${vars.name}' 'training/${vars.name}' --no-score
        --lang ${vars.lang} ${vars.fitting} --config configs/best.cfg

  - name: fit-teacher
    help: Train the students' first teacher by the recipe of fit-best, once for all of them
    script:
      - >-
        python -m spacy rst train 'corpus/${vars.name}' training/teacher --no-score --config best
        --seed ${vars.seed} --gpu-id ${vars.gpu_id}
    deps: ['corpus/${vars.name}', configs/best.cfg]
    outputs: [training/teacher/model-best]

  - name: start-en
    help: Train that teacher on, mostly on degraded copies of the texts that it has labelled
    script:
      - >-
        python -m spacy rst distill '${vars.texts}' training/en-hardened ${vars.starting}
        --start training/teacher --config best --max-texts 500 --degraded 0.85 --rate 0.0007
      - >-
        python -m spacy rst train 'corpus/${vars.name}' training/en-start ${vars.finishing}
        --start training/en-hardened --config best --epochs 2 --rate 0.0005
    deps: ['${vars.texts}', training/teacher/model-best, assets/constructions.txt]
    outputs: [training/en-start/model-best]

  - name: fit-en-large
    help: Move the result of start-en onto roberta-large, and train it there
    script:
      - >-
        python -m scripts.transplant training/en-start 'corpus/${vars.name}' training/en-large-start
        --config large
      - >-
        python -m spacy rst train 'corpus/${vars.name}' training/en-large ${vars.finishing}
        --start training/en-large-start --config large --epochs 3 --degraded 0.2

  - name: teach-en
    help: Train one pointer of start-en on the trees of `en-large`, and then on the treebank
    script:
      - python -m scripts.first_pointer training/en-start training/en-single
      - >-
        python -m spacy rst distill '${vars.texts}' training/en-taught ${vars.teaching}
        --start training/en-single --config best --degraded 0.5
      # Dev cannot see the rare constructions, which only these epochs bring back. So keep the last.
      - >-
        python -m spacy rst train 'corpus/${vars.name}' training/en ${vars.finishing}
        --start training/en-taught --config best --epochs 2 --rate 0.0005 --keep-last
      - python -m scripts.fit_signals training/en/model-best/rst_parser 'corpus/${vars.name}'

  - name: teach-en-fast
    help: Train `en-fast` on the treebank, on the first teacher's trees, and on the treebank again
    script:
      - >-
        python -m spacy rst train 'corpus/${vars.name}' training/en-fast-first --no-score
        --config best --layers 1,2,3,4 --width 192 --seed ${vars.seed} --gpu-id ${vars.gpu_id}
      - >-
        python -m spacy rst distill '${vars.texts}' training/en-fast-taught ${vars.starting}
        --start training/en-fast-first --config best --max-texts 1000 --degraded 0.25
      - >-
        python -m spacy rst train 'corpus/${vars.name}' training/en-fast ${vars.finishing}
        --start training/en-fast-taught --config best --epochs 2 --rate 0.0005 --degraded 0.25
      - python -m scripts.fit_signals training/en-fast/model-best/rst_parser 'corpus/${vars.name}'

  - name: start-en-tiny
    help: Train the tiny config on the first teacher's trees, and then on the treebank
    script:
      - >-
        python -m spacy rst distill '${vars.texts}' training/en-tiny-first ${vars.starting}
        --config tiny --max-texts 2000 --degraded 0.2
      - >-
        python -m spacy rst train 'corpus/${vars.name}' training/en-tiny-start ${vars.finishing}
        --start training/en-tiny-first --config tiny --epochs 3 --rate 0.0007 --degraded 0.2

  - name: teach-en-tiny
    help: Train that on the trees of `en-large`, and then on the treebank
    script:
      - >-
        python -m spacy rst distill '${vars.texts}' training/en-tiny-taught ${vars.teaching}
        --start training/en-tiny-start --config tiny --degraded 0.2
      - >-
        python -m spacy rst train 'corpus/${vars.name}' training/en-tiny ${vars.finishing}
        --start training/en-tiny-taught --config tiny --epochs 3 --rate 0.0007 --degraded 0.2

  - name: evaluate
    help: Score the trained pipeline on test, from raw text and with given EDUs
    script:
      - >-
        python -m spacy rst evaluate 'corpus/${vars.name}/test.spacy' ${vars.scoring}
        --output 'training/${vars.name}/test.json' --confusion 'training/${vars.name}/confusion.svg'
      - >-
        python -m spacy rst evaluate 'corpus/${vars.name}/test.spacy' ${vars.scoring}
        --output 'training/${vars.name}/test_given_edus.json' --gold-edus

  - name: export
    help: Put the trained parser among the models that the package ships
    script:
      - >-
        python -m spacy rst export 'training/${vars.name}' 'spacy_rst/models/${vars.name}'
        --compact --overwrite

  - name: train-rstdt
    help: Train and score on the RST Discourse Treebank in --vars.rstdt, with its 18 classes
    script:
      - python -m spacy rst convert '${vars.rstdt}' corpus/rstdt ${vars.reading} --relations rstdt
      - python -m spacy rst train corpus/rstdt training/rstdt --lang en ${vars.fitting}

  - name: train-xx
    help: Train the multilingual model on GUM and on GCDT, which is in --vars.gcdt
    script:
      - python -m scripts.get_treebank '${vars.gum}' '${vars.gum_repo}'
      - python -m spacy rst convert '${vars.gcdt}' corpus/gcdt ${vars.reading} --lang zh
      - python -m spacy rst convert '${vars.gum}' corpus/gum ${vars.reading} --lang en
      - python -m scripts.merge corpus/xx corpus/gcdt corpus/gum
      - >-
        python -m spacy rst train corpus/xx training/xx --no-score
        --lang xx --keep-tokens ${vars.fitting} --layers 3,5,7,9
        --encoder FacebookAI/xlm-roberta-base --revision e73636d4f797dec63c3081bb6ed5c7b0bb3f2089
      - python -m spacy rst evaluate corpus/gum/test.spacy --model training/xx/model-best/rst_parser --lang en
      - python -m spacy rst evaluate corpus/gcdt/test.spacy --model training/xx/model-best/rst_parser --lang zh

  - name: add-russian
    help: Train that model on, with RRG too, which is in --vars.rrg
    script:
      - python -m spacy rst convert '${vars.rrg}' corpus/rrg ${vars.reading} --lang ru
      - python -m scripts.respace corpus/rrg corpus/rrg-mixed --lang ru
      - python -m scripts.merge corpus/xx-all corpus/gcdt corpus/gum corpus/rrg-mixed
      - >-
        python -m spacy rst train corpus/xx-all training/xx --no-score --lang xx --keep-tokens
        --start training/xx --config best --epochs 3 --rate 0.0007
        --seed ${vars.seed} --gpu-id ${vars.gpu_id}

  - name: compare
    help: Train and score both papers' parsers, going on where an earlier run stopped
    script:
      - python -m scripts.experiments 'corpus/${vars.name}' --only '${vars.only}' --gpu-id ${vars.gpu_id}
