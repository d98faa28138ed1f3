"""Lets a search for Simplified Chinese keywords find the Traditional ones too."""

from huoban_lsp.patterns import regex

# Only what the keywords in `markdown_layers.py` and `importing/` need. A pair has one length.
_CHARACTERS = """
    並并 佈布 併并 倉仓 個个 備备 傳传 別别 刪删 創创 動动 務务 問问 單单 嚴严 團团 執执 審审 寫写
    將将 導导 庫库 強强 復复 覆复 憑凭 戶户 換换 據据 數数 暫暂 書书 會会 條条 業业 構构 機机 檔档
    權权 歷历 測测 準准 潔洁 為为 爲为 無无 獲获 發发 眾众 衆众 確确 碼码 範范 簡简 紅红 絡络 給给
    經经 網网 線线 編编 緩缓 羣群 聯联 腳脚 號号 裝装 規规 訪访 設设 許许 評评 詢询 試试 誌志 認认
    語语 調调 請请 論论 證证 譯译 讀读 變变 負负 責责 買买 費费 賬账 帳账 賴赖 購购 軟软 載载 輯辑
    輸输 轉转 連连 進进 運运 過过 遠远 郵邮 釘钉 銷销 錄录 鑰钥 開开 隊队 險险 頁页 頻频 風风 飛飞
    驗验
"""
# Where Taiwan has another word.
_WORDS = """
    檔案=文件 資料夾=文件夹 資料庫=数据库 伺服器=服务器 網路=网络 連線=连接 登入=登录 搜尋=搜索
    建立=创建 產生=生成 儲存=保存 覆寫=改写 匯入=导入 匯出=导出 快取=缓存 設定=设置 開啟=打开
    傳送=发送 寄送=发送 訊息=消息 簡訊=短信 釋出=发布 金鑰=密钥 權杖=令牌 呼叫=调用 建置=构建
    指令=命令 遠端=远程 程式碼=源代码 軟體包=软件包
"""
_SIMPLIFIED = dict(pair.split("=") for pair in _WORDS.split())
_SIMPLIFIED |= {pair[0]: pair[1] for pair in _CHARACTERS.split()}
_TRADITIONAL = regex("|".join(_SIMPLIFIED))


def simplified(text: str) -> str:
    """For searching, never for showing. Every offset stays."""
    return text if text.isascii() else _TRADITIONAL.sub(lambda match: _SIMPLIFIED[match[0]], text)
