"""What matching a prompt to decisions knows of English, and of programming, without a model."""

# Words that fill any request. They count for next to nothing.
FILLER = """
    add again ahead already always anything around ask avoid back bad because before better both bottom call came
    case change check choose clear code come correct could create current decide different don done down each either
    else enough even ever every everything existing explain far few file find fine first fix follow full function get
    give go going good great happen help here idea instead just keep know last later least left less let like line
    little long look lot made main make many may maybe mean might more most move much must need never new next nice
    nothing now off often ok okay old once one only open other out over own part per place please possible prefer
    pretty project proper put quick rather read really right run same say see seem sensible set several show simple
    small some something soon start stay still stop such sure take tell thank thing think three through time too top
    try turn two under until up us use very via want way well while whole within without work write wrong yes yet
    whether rest sound goes miss plain plan after about above below between ll ve re isn doesn didn won
"""

# Words that turn up all over any codebase. One of them alone is no reason to send a decision.
COMMON = """
    action api app application argument array base block body box bug build button class client column command
    component constant content data day default define description detail directory display document edit empty end
    entry error event fail feature field folder form format frontend backend generate group handle handler header
    heading helper hour id implement import include input issue item key kind label large level limit link
    list load local logic loop menu message method minute mode model module month name number object option order
    output package page parameter pass path problem process product public query record remove rename repository
    request require response result return route row rule save screen script second section send server service
    setting size source split state status step store string style support system table task team test text title
    tool total type update url user value variable version view week year account customer allow apply delete
    date except hard review search log original stack trace duplicate drop copy live role pay main
"""

# Words on one line are about the same thing. After a colon come examples of it: each brings up the subject, but
# is not the same as another example. A `+` joins a phrase.
SUBJECTS = """
    dependency library package lib crate gem: requirements.txt package.json
    package+manager: npm pnpm yarn bun pip uv poetry conda
    money amount price cost currency monetary fee balance: cent dollar euro
    float floating+point double decimal
    timestamp datetime time+zone timezone: utc local+time dst
    migration migrate schema+change alter+table: alembic flyway liquibase add+column drop+column
    database db sql datastore: postgres postgresql mysql sqlite mongodb mongo dynamodb
    orm query+builder: sqlalchemy prisma hibernate gorm diesel activerecord sequelize
    primary+key identifier id: uuid uuidv auto+increment serial ulid
    queue job worker background+task broker: celery sidekiq rabbitmq sqs kafka bullmq
    cache memoize memoise: redis memcached cdn
    hash digest checksum: bcrypt argon scrypt md5 sha sha1 sha256 pbkdf
    encrypt encryption crypto cryptography cipher decrypt: aes rsa
    login log+in sign+in signin authentication authenticate auth: oauth sso saml oidc facebook
    signup sign+up registration register account+creation create+an+account
    logout log+out sign+out
    permission authorization authorisation access+control privilege: role rbac acl
    two+factor 2fa mfa multi+factor: totp
    secret credential api+key private+key: password token vault
    token: jwt
    log logging logger: print println printf console.log
    personal+data pii sensitive privacy: gdpr email+address phone+number
    rate+limit throttle quota
    pagination paginate paging: offset cursor
    delete remove purge erase wipe drop
    permanent hard+delete forever irreversible
    mock stub fake monkeypatch
    flaky intermittent flake nondeterministic
    skip disable turn+off switch+off bypass ignore suppress silence comment+out: no+verify noqa nolint
    end+to+end e2e browser+test: playwright cypress selenium puppeteer
    test spec: pytest jest vitest junit rspec unittest
    deploy release rollout roll+out publish
    rollback roll+back revert
    production prod live
    pull+request pr merge+request
    main master trunk
    feature+flag toggle feature+switch
    configuration config setting
    environment+variable env+var env getenv environ
    container docker dockerfile docker+image
    kubernetes k8s: pod helm
    infrastructure infra provision: terraform pulumi cloudformation bucket
    ci pipeline workflow: github+action jenkins circleci
    css style stylesheet styling: tailwind sass scss
    colour color: hex rgb red blue green
    translation i18n localisation localization locale localize localise
    string label copy wording text
    accessibility accessible a11y screen+reader: aria keyboard contrast
    image picture photo thumbnail: png jpeg jpg webp
    validate validation sanitise sanitize verify
    payment charge pay billing: stripe paypal
    credit+card card
    coupon voucher promo discount
    tax vat gst
    stock inventory backorder
    checkout check+out
    immutable read+only append+only mutate overwrite
    expire expiry lapse lifetime ttl time+to+live
    retain retention kept
    retry backoff
    timeout deadline time+out
    email mail e+mail: smtp newsletter
    sms text+message
    notification notify alert
    upload attachment
    http+client http+call outbound: axios httpx urllib reqwest okhttp
    exception throw raise catch except rescue panic: unwrap
    type+hint type+annotation typing annotate: mypy pyright
    formatter formatting reformat indentation indent: prettier black gofmt rustfmt
    lint linter: eslint ruff clippy pylint
    generated codegen autogenerated
    analytics tracker: mixpanel segment posthog
    metric monitoring: prometheus datadog grafana statsd
    tracing distributed+trace: opentelemetry
    cron crontab schedule scheduler periodic nightly recurring
    regex regexp regular+expression
    postcode zip+code postal+code
    tls ssl https certificate cert
    realtime real+time live+update: websocket server+sent sse polling
    async asynchronous await coroutine non+blocking
    blocking synchronous sync sleep
    thread concurrency parallel goroutine: mutex race+condition
    global singleton
    inheritance subclass inherit base+class
    serialize serialise deserialize deserialise marshal: pickle
    protobuf proto protocol+buffer
    coordinate location position: latitude longitude lat lon gps
    on+premises on+prem self+host
    audio microphone
    video footage recording
    subprocess shell+out exec spawn
    documentation docs: wiki docstring
    changelog release+note
    licence license: gpl agpl mit
    endpoint route api
    breaking+change backward+compatible backwards+compatible compatibility incompatible rename
    deprecate sunset obsolete
    upgrade bump
    captcha recaptcha hcaptcha turnstile
    popup modal dialog overlay
    animation transition motion animate
    font typeface typography
    mobile phone responsive: ios android
    backup snapshot dump restore
    microservice separate+service new+service
    typescript ts
    javascript js
    ai llm gpt openai chatbot
    random randomness rng
    bundler: webpack vite esbuild rollup parcel
    depend+on
    compress compression gzip zstd
    bulk batch
    admin administrator staff
    user customer
    idempotent dedupe deduplicate
    hardcode hard+code literal magic+number
    manual by+hand manually
"""
