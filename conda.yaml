# The environment of a bare `mlflow run`. The code is imported from the working directory, not
# installed: MLflow keys the environment on this text, so a second clone would get the first's code.
name: absa-lab
channels:
  - conda-forge
dependencies:
  - python=3.14
  - pip
  # pip has no build of gensim for this Python.
  - gensim=4.4.0
  - pip:
      - charset-normalizer==3.5.3
      - clevercsv==0.8.5
      - click==8.5.1
      - defusedxml==0.7.1
      - distributed==2027.1.0
      - filelock==4.7.0
      - gitpython==3.2.1
      - httpcore2==2.18.5
      - huggingface-hub==2.10.0
      - loky==3.7.0
      - matplotlib==3.11.2
      - mlflow==3.19.0
      - numba==0.68.1
      - onnx==1.24.0
      - onnxruntime==1.32.0
      - onnxscript==0.7.2
      - openpyxl==3.1.5
      - optuna==5.1.0
      - optuna-dashboard==0.21.0
      - platformdirs==4.16.0
      - pooch==1.9.0
      - psutil==7.2.2
      - psycopg[binary]==3.3.11
      - py-rattler==0.30.2
      - pylatexenc==2.11
      - python-crfsuite==0.9.12
      - pytorch-crf==0.7.2
      - pyyaml==6.0.5
      - regex==2027.1.8
      - safetensors==0.8.0
      - scikit-learn==1.10.0
      - simplemma==2.0.0
      - snowballstemmer==3.2.1
      - spacy==3.8.21
      - torch==2.16.0
      - transformers==5.27.1
      - xgboost==3.4.1; sys_platform == 'darwin'
      - xgboost-cpu==3.4.1; sys_platform != 'darwin'
