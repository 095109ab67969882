# Include this in your operator's .gitlab-ci.yml, beside its profile quorate.yaml, and set the variable QUORATE_ARCHIVE to
# the address of a release archive. It needs a runner that allows Docker-in-Docker.
.quorate:
  # It has curl, a recent C library and Go, with which kind and Helm are built and verified below.
  image: golang:1.25-trixie
  before_script:
    - mkdir -p .quorate
    - curl --fail --silent --show-error --location "$QUORATE_ARCHIVE" | tar -xz -C .quorate --strip-components=1

quorate-shard:
  extends: .quorate
  parallel: 3
  timeout: 90m
  services: ["docker:28-dind"]
  variables:
    DOCKER_HOST: tcp://docker:2376
    DOCKER_TLS_CERTDIR: /certs
    DOCKER_CERT_PATH: /certs/client
    DOCKER_TLS_VERIFY: "1"
    # A job that runs into its own timeout uploads no artifacts.
    RUNNER_SCRIPT_TIMEOUT: 80m
  script:
    - apt-get update && apt-get install -y --no-install-recommends docker-cli docker-buildx kubectl
    - go install sigs.k8s.io/kind@v0.31.0 && go install helm.sh/helm/v3/cmd/helm@v3.19.0
    - docker build --tag "operator:$CI_PIPELINE_ID" .
    - >-
      .quorate/quorate run conformance --operator quorate.yaml --set "image=operator:$CI_PIPELINE_ID"
      --shard "$CI_NODE_INDEX/$CI_NODE_TOTAL" --out "shards/$CI_NODE_INDEX"
  after_script:
    - .quorate/quorate clean
  artifacts:
    when: always
    paths: [shards]

quorate-verdict:
  extends: .quorate
  needs: [quorate-shard]
  when: always
  script:
    - .quorate/quorate merge shards/* --out evidence
  artifacts:
    when: always
    paths: [evidence]
    reports:
      junit: evidence/junit.xml
