// Everything that the viewer says.

/** @typedef {Record<string, [heading: string, detail: string]>} Messages */

const en = {
  opening: "Opening the document…",
  offline: "The connection is lost. Trying again…",
  expired: "This link has expired. Open the document again from where you found it.",

  ahead: (/** @type {number} */ count) =>
    count === 0 ? "This document is next" : count === 1 ? "1 document is ahead" : `About ${count} documents are ahead`,
  queued: "Its preview will appear here by itself.",
  startsIn: (/** @type {number} */ minutes) => `Its preview should begin in about ${minutes} min, and will appear here by itself.`,
  paused: "Previews are paused for now. This one will appear here once they go on.",
  again: "The last attempt did not work, so it will be tried again.",
  converting: "Preparing the preview…",
  convertingDetail: "The first page will appear as soon as it is ready.",
  rest: "Preparing the other pages…",
  undrawable: "This page cannot be shown.",

  locked: "This document needs a password",
  unlocksForYou: "The password is not kept, and opens the document for this link only.",
  unlocksForAll: "The password is not kept. Once it is opened, everyone who may view the document can read it.",
  wrongPassword: "That password did not open it. Try again.",
  open: "Open",
  original: "Download the file",
  more: "Technical details",
  downloadFailed: "The file could not be downloaded. Try again.",
  unlockFailed: "The password could not be sent. Try again.",

  /** @type {Messages} */
  errors: {
    unsupported: ["This kind of file has no preview", "Documents, spreadsheets, slides, PDFs and images have one."],
    corrupt: ["This file cannot be read", "It seems to be damaged or incomplete. Ask for it to be sent again."],
    timeout: ["The preview took too long", "The file is too complex to be shown here."],
    too_large: ["This file is too large to preview", "Showing it would take more memory than is allowed."],
    storage: ["The server could not make the preview", "Its storage has failed. The file itself is not at fault."],
    no_converter: ["Previews are not set up yet", "The server lacks its converter. Once the administrator has installed it, the preview will appear by itself."],
  },
  /** @type {Messages} */
  problems: {
    no_token: ["This link is incomplete", "Open the document again from where you found it."],
    unauthorized: ["This link has expired", "Open the document again from where you found it."],
    forbidden: ["You cannot view this document", "This link does not give access to it."],
    not_found: ["This document is not here", "It has been deleted, or this link does not give access to it."],
  },
  failed: "The document cannot be shown",

  pages: (/** @type {number} */ count) => (count === 1 ? "1 page" : `${count} pages`),
  pageNumber: (/** @type {number} */ number) => `Page ${number}`,
  match: (/** @type {number} */ number, /** @type {number} */ count) => `${number} of ${count}`,
  noMatch: "No match",
  searching: "Searching…",
  searchFailed: "Cannot search",
  /** @type {Record<string, string>} */
  labels: {
    page: "Go to page",
    smaller: "Zoom out",
    larger: "Zoom in",
    fit: "Fit to width",
    find: "Find in document",
    previous: "Previous match",
    next: "Next match",
    close: "Close search",
    download: "Download",
    password: "Password",
  },
};

/** @type {typeof en} */
const zh = {
  opening: "正在打开文档…",
  offline: "网络连接已断开，正在重试…",
  expired: "链接已失效，请从原来的位置重新打开文档。",

  ahead: (count) => (count === 0 ? "下一个就轮到这份文档" : `前面还有约 ${count} 份文档`),
  queued: "预览生成后会自动显示在这里。",
  startsIn: (minutes) => `预计约 ${minutes} 分钟后开始生成预览，完成后会自动显示。`,
  paused: "预览生成已暂停，恢复后会自动显示在这里。",
  again: "上一次转换没有成功，稍后会自动重试。",
  converting: "正在生成预览…",
  convertingDetail: "第一页生成后会立即显示。",
  rest: "正在生成其余页面…",
  undrawable: "此页无法显示。",

  locked: "此文档需要密码",
  unlocksForYou: "密码不会被保存，打开后仅此链接可以阅读。",
  unlocksForAll: "密码不会被保存。打开后，所有有权查看此文档的人都能阅读。",
  wrongPassword: "密码不正确，请重试。",
  open: "打开",
  original: "下载文件",
  more: "技术细节",
  downloadFailed: "文件下载失败，请重试。",
  unlockFailed: "密码发送失败，请重试。",

  errors: {
    unsupported: ["此类文件不支持预览", "支持预览的有文档、表格、演示文稿、PDF 和图片。"],
    corrupt: ["无法读取此文件", "文件可能已损坏或不完整，请对方重新发送。"],
    timeout: ["生成预览超时", "文件过于复杂，无法在此显示。"],
    too_large: ["文件过大，无法预览", "显示此文件所需的内存超出了限制。"],
    storage: ["服务器未能生成预览", "服务器的存储出现故障，文件本身没有问题。"],
    no_converter: ["预览功能尚未配置", "服务器缺少转换程序。管理员安装后，预览会自动显示。"],
  },
  problems: {
    no_token: ["链接不完整", "请从原来的位置重新打开文档。"],
    unauthorized: ["链接已失效", "请从原来的位置重新打开文档。"],
    forbidden: ["无权查看此文档", "此链接没有查看权限。"],
    not_found: ["找不到此文档", "文档已被删除，或此链接没有查看权限。"],
  },
  failed: "无法显示此文档",

  pages: (count) => `共 ${count} 页`,
  pageNumber: (number) => `第 ${number} 页`,
  match: (number, count) => `${number} / ${count}`,
  noMatch: "无结果",
  searching: "正在查找…",
  searchFailed: "无法查找",
  labels: {
    page: "跳转到页",
    smaller: "缩小",
    larger: "放大",
    fit: "适合宽度",
    find: "在文档中查找",
    previous: "上一个",
    next: "下一个",
    close: "关闭查找",
    download: "下载",
    password: "密码",
  },
};

export const dictionaries = { en, "zh-CN": zh };
