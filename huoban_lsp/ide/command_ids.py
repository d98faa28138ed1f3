"""The commands that lenses, code actions and buttons run."""

from enum import StrEnum


class CommandId(StrEnum):
    SHOW_PREFLIGHT = "huoban.showPreflight"
    SHOW_LOCATIONS = "huoban.showLocations"
    CREATE_RUN = "huoban.createRun"
    LOCK_RUN = "huoban.lockRun"
    RELOCK_RUNS = "huoban.relockRuns"
    UPDATE_RUNS = "huoban.updateRuns"
    MIGRATE = "huoban.migrate"
    MEND_RUN = "huoban.mendRun"
    APPLY_ACTION = "huoban.applyAction"
    REVIEW = "huoban.review"
    ACCEPT_REVIEW = "huoban.acceptReview"
    # The extension carries these out itself.
    ACCEPT_AS = "huoban.acceptAs"
    COMPARE = "huoban.compare"
    SHOW_NEW_FILE = "huoban.showNewFile"
    RUN_IN_TERMINAL = "huoban.runInTerminal"
    ASK_LIVE = "huoban.askLive"
    LOOK_AGAIN = "huoban.lookAgain"
