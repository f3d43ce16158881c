/** Words that every office or software team uses and that dictionaries lack. They set no team apart. */
export const shopTalk = `
  am pm cet cest est edt pst pdt utc gmt kst jst mon tue tues wed thu thur thurs fri sat sun jan feb mar apr jun
  jul aug sep sept oct nov dec q1 q2 q3 q4 h1 h2 v1 v2 v3 p0 p1 p2 p3 kb mb gb tb ms eu uk us usa usd eur christmas
  ceo cfo coo cto vp hr it kpi okr roi crm erp mvp poc prd rfc nda gdpr vat b2b saas seo sla qa ui ux po
  ai api ascii cd cdn ci cli cpu crud css csv db dns e2e gif gpu gui html http https id ide ip jpg js json jwt llm mcp
  mr oauth orm os pdf png pr ram rest sdk sql ssh ssl sso svg tcp tls ts uri url utf uuid vm vpn xml yaml 2fa
  admin analytics app async auth autocomplete backend backfill backlog backport bugfix changelog chatbot checkbox
  codebase config cron dataset debounce dedupe deps dev devops diff docs dropdown e-mail endpoint enum env failover
  favicon fallback filename follow-up frontend fullstack hardcode heads-up hotfix infra inline init kanban kickoff
  lifecycle linter localhost login logout lookup metadata microservice middleware mockup monorepo namespace navbar
  offboarding offline offsite on-call onboarding oncall online param plugin postmortem preprod prod readme realtime
  rebase redeploy refactor regex repo repro rerun retro roadmap rollback rollout runbook runtime screenshot scrum
  signup spec stacktrace standup startup subtask sync teammate timeline timeout timestamp timezone tooltip
  unblock uptime username walkthrough webapp webhook webinar whitelist wifi wiki wireframe workflow workspace
  alt arg bool cmd const ctrl dir eval expr func impl lib repl src stderr stdin stdout struct sudo tmp util var
  android angular ansible apple chatgpt chrome claude django docker dockerfile elasticsearch eslint excel facebook
  firefox git gmail golang google graphql grpc instagram ios ipad iphone java javascript k8s kafka kotlin kubectl
  kubernetes linkedin linux mac macbook macos microsoft mongodb mysql nginx node nodejs npm openai outlook paperclip
  php postgres postgresql python rails react redis ruby rust s3 safari slack sqlite swift terraform twitter
  typescript ubuntu vscode vue webpack whatsapp windows youtube kiki
  amsterdam berlin london munich paris seoul tokyo york francisco europe america asia
`
  .trim()
  .split(/\s+/);
