// Everything that the waiting page says.

const en = {
  connecting: "Joining the line…",
  offline: "The connection is lost. Trying again…",

  ahead: (/** @type {number} */ count) =>
    count === 0 ? "You’re next" : count === 1 ? "1 person ahead of you" : `${count} people ahead of you`,
  estimate: (/** @type {number} */ minutes) =>
    minutes < 1 ? "Less than a minute to wait" : `About ${en.minutes(minutes)} to wait`,
  noEstimate: "There is no estimate of the wait yet.",
  minutes: (/** @type {number} */ count) =>
    count < 60 ? `${count} min` : `${Math.floor(count / 60)} h${count % 60 ? ` ${count % 60} min` : ""}`,
  nothingFits: "Nothing fits your request right now",
  nothingFitsDetail: "What you are waiting for is out of service. You keep your place in case it comes back.",
  waitingAdvice: "Keep this page open. It will call you when it’s your turn.",
  alertsOn: "Turn on sound and notifications",

  offer: "It’s your turn",
  offerDetail: (/** @type {string} */ names) => `We are keeping ${names} for you until the countdown ends.`,
  take: "Start now",

  holding: (/** @type {string} */ names) => `You have ${names}`,
  holdingDetail: "Give it back when you are done, so that the next person can start.",
  holdingAdvice: "Keep this page open while you work.",
  open: (/** @type {string} */ name) => `Open ${name}`,
  prompt: "Are you still there?",
  promptDetail: (/** @type {string} */ names) => `Answer before the countdown ends to keep ${names}.`,
  here: "I’m still here",
  notice: "Your time is nearly up",
  noticeDetail: "Save your work now. Your visit ends when the countdown does.",

  leave: "Leave the line",
  leaveDetail: "If you join again, you start at the back.",
  release: "Give it back",
  releaseDetail: "Save your work first. To go on afterwards, you may have to wait in line.",
  stay: "Cancel",
  rejoin: "Join the line again",
  retry: "Try again",

  joined: "Joined",
  expected: "Expected",
  started: "Started",
  until: "Until",
  ended: "Ended",

  /** A heading and a detail for each way in which a ticket ends. @type {Record<string, string[]>} */
  reasons: {
    released: ["You’re all done", "Thank you for giving it back."],
    cancelled: ["You left the line", "You can join again at any time."],
    wait_timeout: ["The wait ran out", "Nothing came free in time."],
    missed: ["You missed your turn", "You were called twice, and no answer came."],
    lost: ["We lost touch with you", "This page was closed, asleep or offline for too long."],
    idle: ["Your visit has ended", "We asked whether you were still there, and no answer came."],
    time_up: ["Your time is up", "You reached the time limit for one visit."],
    replaced: ["You joined again elsewhere", "This visit ended when your link was opened in another place."],
    revoked: ["Your visit was ended", "Somebody who manages this line ended it."],
  },
  /** The same for the server's refusals, by code. @type {Record<string, string[]>} */
  problems: {
    no_token: ["Open your personal link", "This address lacks its last part. Use the whole link that you were sent."],
    unauthorized: ["This link no longer works", "It is incomplete, has expired or was withdrawn. Ask for a new one."],
    forbidden: ["This link is not for this line", "Check the address, or ask for a new link."],
    not_found: ["This line is not open", "It does not exist, or your visit has been removed."],
    line_full: ["The line is full", "Keep this page open. You will join as soon as there is room."],
    too_many_tickets: ["You are already in this line", "Finish or leave your other visit first."],
    invalid: ["Nothing here fits your request", "Tell whoever sent you the link."],
  },
  refused: "Something went wrong",
};

/** @type {typeof en} */
const zh = {
  connecting: "正在加入队列…",
  offline: "连接已断开，正在重新连接…",

  ahead: (count) => (count === 0 ? "下一位就是你" : `你前面还有 ${count} 人`),
  estimate: (minutes) => (minutes < 1 ? "预计等待不到 1 分钟" : `预计等待约 ${zh.minutes(minutes)}`),
  noEstimate: "暂时无法估计等待时间。",
  minutes: (count) =>
    count < 60 ? `${count} 分钟` : `${Math.floor(count / 60)} 小时${count % 60 ? ` ${count % 60} 分钟` : ""}`,
  nothingFits: "目前没有符合要求的设备",
  nothingFitsDetail: "你等待的设备已停用。你的排队位置会保留，设备恢复后继续排队。",
  waitingAdvice: "请保持此页面打开，轮到你时会提醒你。",
  alertsOn: "开启声音和通知",

  offer: "轮到你了",
  offerDetail: (names) => `已为你保留 ${names}，请在倒计时结束前确认。`,
  take: "开始使用",

  holding: (names) => `你正在使用 ${names}`,
  holdingDetail: "用完后请及时归还，方便下一位使用。",
  holdingAdvice: "使用期间请保持此页面打开。",
  open: (name) => `打开 ${name}`,
  prompt: "你还在吗？",
  promptDetail: (names) => `请在倒计时结束前确认，以继续使用 ${names}。`,
  here: "我还在",
  notice: "使用时间快到了",
  noticeDetail: "请立即保存数据，倒计时结束后本次使用将终止。",

  leave: "退出排队",
  leaveDetail: "再次加入时将排到队尾。",
  release: "归还",
  releaseDetail: "请先保存数据。再次使用可能需要重新排队。",
  stay: "取消",
  rejoin: "重新排队",
  retry: "重试",

  joined: "加入时间",
  expected: "预计开始",
  started: "开始时间",
  until: "可用至",
  ended: "结束时间",

  reasons: {
    released: ["本次使用已结束", "感谢你及时归还。"],
    cancelled: ["你已退出排队", "你可以随时重新排队。"],
    wait_timeout: ["等待已超时", "等待期间没有空出可用的设备。"],
    missed: ["你已过号", "两次轮到你，都没有收到确认。"],
    lost: ["与你的连接已中断", "此页面关闭、休眠或离线的时间过长。"],
    idle: ["本次使用已结束", "我们询问你是否还在，但没有收到回应。"],
    time_up: ["使用时间已到", "已达到单次使用的时间上限。"],
    replaced: ["你已在别处重新排队", "你的链接在别处打开，此处的排队或使用已结束。"],
    revoked: ["本次使用已被终止", "管理员结束了你的排队或使用。"],
  },
  problems: {
    no_token: ["请打开你的专属链接", "此地址不完整，请使用你收到的完整链接。"],
    unauthorized: ["此链接已失效", "链接不完整、已过期或已被撤销，请索取新的链接。"],
    forbidden: ["此链接不适用于该队列", "请检查地址，或索取新的链接。"],
    not_found: ["该队列未开放", "队列不存在，或你的记录已被删除。"],
    line_full: ["排队人数已满", "请保持此页面打开，有空位时会自动为你排队。"],
    too_many_tickets: ["你已在此队列中", "请先结束或退出你的另一次排队或使用。"],
    invalid: ["没有符合要求的设备", "请联系向你发送链接的人。"],
  },
  refused: "出错了",
};

export const dictionaries = { en, "zh-CN": zh };
