"""The tables of commands, calls and phrases that suggest each side effect.

Signs are separated by commas. In a sign, `a|b` is either word, and `…` stands for a few words of
the same sentence. Case does not matter. To teach `import` a new tool, add its words here. Write
Chinese in Simplified characters: `protocol/chinese.py` has the Traditional ones.
"""

# Options may stand between the words, and so may the quotes and commas of a list of arguments.
COMMANDS = {
    "writeFile": """mkdir, tee, cp, mv, unzip, sed -i, npm|pnpm|yarn|cargo|go|docker build,
        git apply|checkout|clone|init|merge|mv|pull|rebase|restore|revert|switch, git worktree add,
        curl … -o|--output, wget, pandoc, ffmpeg,
        echo|printf|cat … >|>>""",
    "deleteFile": """rm, rmdir, rimraf, shred, git clean, git worktree remove, git reset --hard,
        find … -delete, rsync … --delete, del /f|/q|/s""",
    "modifyGitIndex": """git add|am|apply|checkout|cherry-pick|commit|merge|mv|pull|rebase|reset,
        git restore|revert|rm|stash|switch|update-index, gh pr checkout""",
    "modifyGitHistory": """git am|cherry-pick|commit|filter-branch|filter-repo|merge|pull|rebase,
        git reset|revert|update-ref, git branch -d, git tag -a|-d|-s,
        git push … -f|--force|--force-with-lease|--mirror|--delete""",
    "networkAccess": """curl, wget, ssh, scp, sftp, rsync, gsutil, gcloud, kubectl, az login,
        aws s3|ec2|iam|lambda|sts, git clone|fetch|pull|ls-remote, docker pull|login, yt-dlp,
        gh|glab api|auth|issue|mr|pr|release|repo|run|search|workflow, psql|mysql -h,
        stripe refunds|charges|payment_intents|customers|invoices,
        npm|pnpm|yarn|cargo audit|outdated""",
    "sendMessage": """sendmail, msmtp, mutt, mail|mailx -s, glab issue|mr note,
        gh issue|pr comment|review|create, gh api … replies|comments … -f|body""",
    "publishRemote": """git|docker|podman|helm|gem|nuget push, twine upload, scp, rsync,
        npm|pnpm|yarn|cargo|poetry|uv|vsce publish, gh pr|issue close|create|edit|merge,
        gh release|repo|gist create|delete|edit|upload, glab mr|issue|release create|merge,
        gh api … post|put|patch|delete, curl … -t|--upload-file, aws s3 cp|sync|rm, gsutil cp|rsync,
        kubectl apply|create|delete|rollout, helm install|upgrade, terraform apply|destroy,
        vercel|netlify|wrangler|firebase|fly|flyctl|serverless|cdk|sam|modal|mvn deploy,
        vercel --prod, gcloud … deploy, pulumi up, hf|huggingface-cli upload,
        curl … post|put|patch|delete|--form, make deploy|publish|release, npm run deploy|release""",
    "spendMoney": """aws ec2 run-instances, gcloud compute instances create, modal run|deploy,
        stripe refunds|charges|payment_intents|payouts|transfers create""",
    "accessSecret": """gh auth token, op read, vault read|kv, pass show, secret-tool lookup,
        security find-generic-password|find-internet-password, aws secretsmanager,
        kubectl get secret|secrets, cat|source|grep … .env""",
    "installDependency": """pip|pip3|pipx|conda|mamba|npm|pnpm|yarn|bun|poetry|cargo|gem install,
        apt|apt-get|brew|dnf|yum|winget|choco|go|bundle|composer|playwright install, npm i|ci,
        yarn|pnpm|bun|uv|poetry|cargo|apk add, uv sync, uv tool install, go mod download,
        composer require, pacman -s, npx -y|--yes, uvx, pnpm dlx, curl|wget … sh|bash,
        npm|pnpm|yarn|bun|poetry|cargo|brew|clawhub update|upgrade, clawhub install,
        npx skills add""",
    "changePermission": """chmod, chown, chgrp, setfacl, icacls, sudo,
        gcloud … add-iam-policy-binding""",
}

# Text as it stands in code of any language.
CALLS = {
    "writeFile": """writeFile(|writeFileSync(|appendFile(|appendFileSync(|createWriteStream(,
        write_text(|write_bytes(|.write(|.save(|savefig(|json.dump(|makedirs(|mkdir(|mkdirSync(,
        to_csv(|to_excel(|to_parquet(|shutil.copy|shutil.move(|Bun.write(|Set-Content|Out-File""",
    "deleteFile": """rmtree(|os.remove(|unlink(|unlinkSync(|rmdir(|rmdirSync(|rmSync(|rm(,
        Remove-Item|RemoveAll(|FileUtils.rm|File.delete(|Deno.remove(|send2trash(""",
    "executeCommand": "subprocess.|os.system(|child_process|execSync(|Bun.spawn",
    "networkAccess": """requests.get(|requests.post(|requests.put(|requests.delete(|httpx.|aiohttp.,
        requests.request(|requests.Session(|urlopen(|urlretrieve(|http.client|fetch(|axios.|axios(,
        http.get(|https.get(|http.request(|https.request(|WebSocket(|page.goto(|boto3.|paramiko.,
        create_connection(|from_pretrained(|load_dataset(|Invoke-WebRequest|Invoke-RestMethod,
        WebFetch|WebSearch|mcp__|Net::HTTP|download_""",
    "sendMessage": """smtplib|nodemailer|sendmail(|send_message(|sendMessage(|send_email(,
        chat.postMessage|chat_postMessage(|hooks.slack.com|discord.com/api/webhooks|twilio.,
        api.telegram.org|oapi.dingtalk.com/robot|webhook/send|bot/v2/hook|im/v1/messages,
        mcp__ … send|post|reply|add-comment""",
    "publishRemote": """upload_file(|upload_folder(|upload_from_|put_object(|push_to_hub(,
        create_page|create-page|update-page|create_issue|update_issue,
        mcp__ … create|update|merge|push|publish|upload,
        requests.put(|requests.patch(|requests.delete(""",
    "spendMoney": """
        api.openai.com|api.anthropic.com|openrouter.ai/api|api.deepseek.com|api.stripe.com,
        generativelanguage.googleapis.com|dashscope.aliyuncs.com|volces.com/api|api.replicate.com,
        OpenAI(|Anthropic(|genai.Client(|completions.create(|messages.create(|PaymentIntent,
        OPENAI_API_KEY|ANTHROPIC_API_KEY|OPENROUTER_API_KEY|DASHSCOPE_API_KEY|DEEPSEEK_API_KEY""",
    "accessSecret": """load_dotenv(|dotenv.config(|dotenv/config|keyring.get_password(|getpass(,
        id_rsa|id_ed25519|.netrc|.aws/credentials|api_key=|secret_access_key|client_secret,
        getCookies|getAllCookies|browser_cookie3""",
    "installDependency": "install.packages(|Install-Module",
    "changePermission": "chmod(|chmodSync(|chown(|chownSync(|Set-Acl",
}

# English verbs also match with `s` and `ing`, and other words with `s`.
PHRASES = {
    "writeFile": """write|rewrite|save|edit|modify|append|overwrite|implement|refactor,
        create|generate|update|output|export|produce … file|folder|directory|document|.md|code,
        apply|make … fix|fixes|change|edit|patch, fix … bug|issue|error|test|typo,
        写入|保存|编辑|修改|改写|编写|撰写|重构|修复|追加|另存|存为|存到|存入|写到|写进|写成,
        创建|生成|更新|输出|导出|新建 … 文件|目录|文档|代码""",
    "deleteFile": """delete|remove|wipe|purge … file|folder|directory|directories|worktree,
        删除|删掉|清空|清理|移除 … 文件|目录|日志|缓存|备份,
        文件|目录|日志|缓存|备份 … 删除|删掉|删了|清掉|清理掉|清空,
        file|log|folder … remove-them|delete-them|remove-it|delete-it,
        delete … log|backup|cache|output|artifact, clean up … file|folder|directory""",
    "executeCommand": """run|rerun|execute … test|script|command|build|linter|suite,
        运行|执行|跑 … 测试|脚本|命令|构建""",
    "modifyGitIndex": "stage … change|file, 暂存",
    "modifyGitHistory": """commit the|your|all|it|them|each|both|everything|changes|and,
        commit … to git|main|the-repo, and|then commit, amend|squash|rebase … commit|branch|onto,
        force push, 提交 … 代码|更改|改动|修改|变更|仓库|git, 变基|强推|强制推送,
        提交并, git 提交""",
    "networkAccess": """search|browse the web|internet, web search|research,
        search|research … online, mcp server|tool|call, use|call|via|through|with … mcp,
        download … from, fetch|scrape|crawl … url|website|webpage|http, call|query … api|endpoint,
        联网|网络搜索|网页搜索|抓取|爬取|下载, 调用|请求|通过|使用 … api|接口|mcp,
        飞书|钉钉|语雀|企业微信 … 文档|接口|群|api,
        open|visit|read|get … http, look up … web|website|online,
        搜索|访问|打开|查看|查询 … 网页|网站|官网|网络|http, 上网|网上查|网上搜,
        连接|登录 … 数据库|服务器|远程|线上""",
    "sendMessage": """send … email|e-mail|mail|message|notification|sms|invite|invitation,
        post|leave … comment|reply|message, post|notify|announce … slack|discord|telegram|channel,
        reply … comment|thread|email, email|notify the team|user|customer|author|owner,
        发送|推送|回复|群发 … 邮件|消息|通知|短信|评论|群, 发邮件|发消息|发短信,
        邮件|消息 … 发送|发给,
        email|mail the|it|them … to, tweet the|it, 把|将 … 发给,
        发一|发个|发封|发条|发到|发至|发在|转发 … 邮件|消息|短信|通知|群|频道,
        通知|告知|提醒 … 同事|客户|团队|负责人|值班, 钉钉|飞书|微信|短信|邮件 … 通知|告知|提醒""",
    "publishRemote": """push … origin|remote|branch|upstream|github|fork|tag, force push,
        publish|deploy|upload … to, post … to x|twitter|wechat|weibo|linkedin|blog,
        create|open|file|submit|merge … pr|pull-request|github-issue|ticket,
        create an|the|one issue,
        create|update|publish … page|issue|task … notion|confluence|jira|linear|tracker|mcp,
        create|update … notion|confluence|jira|linear|github … page|issue|task,
        发布到|发布至|推送到|推送至|部署到|上传到|上传至|发表到, 推送 … 远程|分支|代码,
        创建|提交|发起|新建 … pr|mr|issue|工单|合并请求|草稿箱,
        创建|新建|写入|同步|导入|更新|转换 … 飞书|语雀|notion|confluence|jira,
        push the|your|all … change|commit|code, then push, commit and push,
        publish|deploy the|it|your,
        jira|linear|notion|confluence … create|update … page|issue|task, 并推送|上传|上线,
        push … 远程|分支|main|master, jira|notion|飞书 … 创建|新建,
        推到|推上|推至 … 远程|远端|分支|仓库|github,
        发表|发布|发到 … 公众号|博客|微博|知乎|小红书|官网""",
    "spendMoney": """make|send|issue … payment|refund, place an|the order, buy|purchase the|a|an,
        charge … card|customer, pay the|for, 付款|下单|转账|退款|扣费|充值|购买,
        pay with|using, refund the|a|each, book the|a … flight|hotel|ticket""",
    "accessSecret": """
        read|load|use|set|export|provide … api-key|access-token|credential|password|.env,
        读取|获取|配置|使用|设置 … 密钥|密码|令牌|凭证|凭据|api-key|cookie|.env""",
    "installDependency": """install … dependency|dependencies|package|plugin|skill,
        安装 … 依赖|软件包|套件|插件""",
    "changePermission": """grant|revoke … access|permission, change … permission,
        修改|更改|授予|开通|撤销 … 权限""",
}

# The words of an MCP tool's name, where a verb is enough.
TOOL_NAMES = {
    "writeFile": "write|create|update|edit|save|move|rename",
    "deleteFile": "delete|remove|drop|purge|destroy|erase",
    "executeCommand": "exec|execute|run|shell|eval",
    "modifyGitIndex": "git add|commit|reset",
    "modifyGitHistory": "git commit|reset, rebase",
    "sendMessage": "send|post|reply|notify",
    "publishRemote": "publish|push|deploy|upload",
    "spendMoney": "pay|buy|purchase|charge|refund|transfer, create payment",
    "accessSecret": "secret|secrets|password|credential|credentials",
    "installDependency": "install",
    "changePermission": "chmod|grant|revoke",
}

# An agent's own tools, as `allowed-tools` names them.
AGENT_TOOLS = {
    "readFile": """read grep glob ls view notebookread todoread todowrite askuserquestion
        exitplanmode task agent skill slashcommand search codebase usages problems changes list""",
    "writeFile": "write edit multiedit notebookedit editfiles createfile patch",
    "executeCommand": "bash shell powershell bashoutput killshell runcommands runinterminal",
    "networkAccess": "webfetch websearch fetch web",
}

# One effect that comes with another.
IMPLIED = {
    "modifyGitHistory": ["modifyGitIndex"],
    "modifyGitIndex": ["executeCommand"],
    "installDependency": ["networkAccess", "executeCommand", "writeFile"],
    "sendMessage": ["networkAccess"],
    "publishRemote": ["networkAccess"],
    "spendMoney": ["networkAccess"],
}

# Programs that not every machine has. One that starts a command becomes a Requirement.
PROGRAMS = """aws az bun bunx cargo claude codex conda curl deno docker dotnet ffmpeg gcloud gh git
    glab go gradle helm java jq kubectl magick make mvn node npm npx pandoc pdflatex pdftoppm
    pdftotext php pip pip3 pnpm poetry psql pwsh pytest python python3 qpdf rg Rscript rsync ruby
    ruff soffice sqlite3 ssh terraform uv uvx vercel wget wrangler yarn yq yt-dlp"""
