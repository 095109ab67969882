# Include this in your operator's .gitlab-ci.yml, beside its profile quorate.yaml, and set the variable QUORATE_ARCHIVE to
# the address of a release archive. It needs a runner with the shell executor whose user, not root, may use Docker, and
# kind, kubectl and helm. Docker-in-Docker as a service will not do: clusters listen only on the engine's own loopback.
.quorate:
  tags: [quorate]
  before_script:
    - mkdir -p .quorate
    - curl --fail --silent --show-error --location "$QUORATE_ARCHIVE" | tar -xz -C .quorate --strip-components=1

quorate-shard:
  extends: .quorate
  parallel: 3
  timeout: 90m
  script:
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
