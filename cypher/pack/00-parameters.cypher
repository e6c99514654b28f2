// 00 Set the parameters (run this first)
:param {graph: 'default', word: 'mouse', level: 'coarse', sense: 'mouse.n.1', other: 'mouse.n.2'}
